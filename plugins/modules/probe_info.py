"""Where a host keeps the probe."""

from __future__ import annotations

DOCUMENTATION = r"""
module: probe_info
short_description: Find the probe's source on a host, and the place of its build
description: Each version of the source has a folder of its own under C(jitterlab_home).
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host]
attributes:
  check_mode: {description: Does not make the folder., support: full}
  diff_mode: {description: There is nothing to show., support: N/A}
options:
  xdp:
    description: Count the probe as built only if it has AF_XDP.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Find the probe
  jitterlab.lab.probe_info:
  register: probe
"""

RETURN = r"""
built: {description: Whether this version is built., type: bool, returned: success}
path: {description: The probe's place., type: str, returned: success}
xdp_path: {description: The place of the build with AF_XDP., type: str, returned: success}
source: {description: The folder with the Makefile., type: str, returned: success}
jobs: {description: The number of CPUs., type: int, returned: success}
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule({"xdp": {"type": "bool", "default": False}})
    with module.host() as host:
        from jitterlab.host.toolchain import probe_place

        place = probe_place(host, module.params["xdp"])
    module.exit_json(**place)


if __name__ == "__main__":
    main()
