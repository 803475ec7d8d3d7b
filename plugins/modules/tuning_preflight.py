from __future__ import annotations

DOCUMENTATION = r"""
module: tuning_preflight
short_description: Fire the guards of tuning, and say what there is to do
description:
  - Changes nothing, and fails if the host cannot take the settings or is measuring.
  - A reboot needs the variable C(allow_reboot). In check mode its lack is a warning.
  - Within the role of a section, a variable that is nearly one of the role's is an error.
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment:
  - jitterlab.lab.host
  - jitterlab.lab.tuning
  - jitterlab.lab.tuning.change
options:
  more_settings:
    description: Joins O(settings). A setting with another value in each is an error.
    type: dict
  allow_reboot:
    description: The action plugin sets it from the variable of that name.
    type: bool
  package_files:
    description: The names of the kernel's own packages. The action plugin sets it.
    type: list
    elements: str
attributes:
  check_mode: {description: Also says what it would install and boot., support: full}
  diff_mode: {description: It changes nothing., support: none}
"""

EXAMPLES = r"""
- name: Check that the host can take a profile
  jitterlab.lab.tuning_preflight:
    profile: rt-isolation
  register: preflight
"""

RETURN = r"""
profile: {description: The profile's name., returned: success, type: str}
settings: {description: Its settings in their one spelling., returned: success, type: dict}
tools:
  description: The programs that tuning the link lacks. It is examined only once they are there.
  returned: success
  type: list
modules: {description: The kernel modules to load., returned: success, type: list}
kernel: {description: The kernel's flavour., returned: success, type: str}
build: {description: The settings of a kernel to build., returned: success, type: dict}
cmdline: {description: The kernel's arguments., returned: success, type: list}
boot: {description: Whether the kernel or its arguments change., returned: success, type: bool}
boot_changes: {description: The steps of that change., returned: success, type: list}
reboot: {description: Whether it takes a reboot., returned: success, type: bool}
changes: {description: The live settings that would change., returned: success, type: list}
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule
from ansible_collections.jitterlab.lab.plugins.module_utils.tuning import CHANGE, request


def main() -> None:
    module = HostModule(
        {
            **CHANGE,
            "more_settings": {"type": "dict"},
            "allow_reboot": {"type": "bool"},
            "package_files": {"type": "list", "elements": "str"},
        }
    )
    params = module.params
    with module.host() as host:
        from jitterlab.host.tuning.api import preflight

        found = preflight(host, request(params), params["allow_reboot"], params["package_files"])
        module.exit_json(**found)


if __name__ == "__main__":
    main()
