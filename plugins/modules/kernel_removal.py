"""Remove the recorded kernels, and give the boot loader its own default back."""

from __future__ import annotations

DOCUMENTATION = r"""
module: kernel_removal
short_description: Remove the recorded kernels, and give the boot loader its own default back
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host, jitterlab.lab.boot]
description:
  - The host must run the kernel that was first found.
  - It fails rather than take along a package that needs one of them, as apt and dnf would.
attributes:
  check_mode: {description: Names the packages., support: full}
  diff_mode: {description: Shows the packages., support: full}
"""

EXAMPLES = r"""
- name: Remove the kernels that rt_kernel installed
  jitterlab.lab.kernel_removal:
"""

RETURN = r"""
packages: {description: The recorded packages., type: list, elements: str, returned: success}
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule({"allow_controller": {"type": "bool", "default": False}})
    with module.host() as host:
        from jitterlab.host.boot.api import remove_kernels

        change = remove_kernels(host, module.params["allow_controller"])
    module.exit_json(**change)


if __name__ == "__main__":
    main()
