"""Choose where a host's kernel comes from, and find what is to be installed."""

from __future__ import annotations

DOCUMENTATION = r"""
module: kernel_source
short_description: Choose where a host's kernel comes from, and find what is to be installed
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host, jitterlab.lab.boot]
description:
  - It installs nothing. With O(build), it builds the package on the controller.
  - Without files or a build, the host forgets that files were its source.
attributes:
  check_mode: {description: Names the packages and builds nothing., support: full}
  diff_mode: {description: Shows the packages to install., support: full}
options:
  kernel:
    description: With V(stock) or none there is nothing to install, unless it is to be built.
    type: str
    choices: [rt, stock]
  package_files:
    description: Packages on the controller, in place of the distribution's RT kernel.
    type: list
    elements: str
    default: []
  build:
    description: The settings C(kernel.config.NAME), C(kernel.patches) and C(kernel.source).
    type: dict
  build_jobs:
    description: How many compilers run at once. V(0) is one for each CPU.
    type: int
    default: 0
  allow_install:
    description: If false, a missing kernel is an error.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Find the distribution's RT kernel
  jitterlab.lab.kernel_source:
    kernel: rt
"""

RETURN = r"""
packages: {description: Names or paths to install., type: list, elements: str, returned: success}
installer: {description: How to install them. Null in check mode., type: str, returned: success}
repository: {description: A repository to enable for it., type: str, returned: success}
package_files: {description: The files' names., type: list, elements: str, returned: success}
uploads: {description: Their paths on the controller., type: list, elements: str, returned: success}
upload_dir: {description: Their folder on the host., type: str, returned: success}
cautions: {description: What may go wrong with the new kernel., returned: success, type: list}
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule(
        {
            "kernel": {"type": "str", "choices": ["rt", "stock"]},
            "package_files": {"type": "list", "elements": "str", "default": []},
            "build": {"type": "dict"},
            "build_jobs": {"type": "int", "default": 0},
            "allow_install": {"type": "bool", "default": True},
            "allow_controller": {"type": "bool", "default": False},
        }
    )
    given = module.params
    with module.host() as host:
        from jitterlab.host.boot.api import order_kernel

        order = order_kernel(
            host,
            given["kernel"],
            given["package_files"],
            given["allow_controller"],
            given["allow_install"],
        )
    module.exit_json(**order)


if __name__ == "__main__":
    main()
