"""Which programs a host lacks."""

from __future__ import annotations

DOCUMENTATION = r"""
module: programs_info
short_description: Find which programs a host lacks, and the packages that bring them
description: The role C(jitterlab.lab.packages) installs what this module finds.
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host]
attributes:
  check_mode: {description: Changes nothing in any mode., support: full}
  diff_mode: {description: Shows the packages to install., support: full}
options:
  programs:
    description: Names of programs, or V(libxdp) for that library's headers.
    type: list
    elements: str
    required: true
  allow_install:
    description: If false, no packages are named and the programs stay missing.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Look for the tools of the link
  jitterlab.lab.programs_info:
    programs: [ethtool, tc]
"""

RETURN = r"""
packages: {description: The packages to install., type: list, elements: str, returned: success}
missing: {description: Programs that stay missing., type: list, elements: str, returned: success}
installer: {description: How to install them. Null in check mode., type: str, returned: success}
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule(
        {
            "programs": {"type": "list", "elements": "str", "required": True},
            "allow_install": {"type": "bool", "default": True},
        }
    )
    with module.host() as host:
        from jitterlab.host.toolchain import order_programs

        found = order_programs(host, module.params["programs"], module.params["allow_install"])
    module.exit_json(**found)


if __name__ == "__main__":
    main()
