from __future__ import annotations

DOCUMENTATION = r"""
module: tuning_records
short_description: Note the packages that tuning installed, or remove them and the lab's files
description:
  - A package is removed with dpkg or rpm, which refuse to take along what has come to depend on it.
  - Results that wait to be collected stay.
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host]
options:
  packages:
    description: Packages to note.
    type: list
    elements: str
    default: []
  state:
    description:
      - V(absent) removes the noted packages, and the lab's records and code.
      - It is refused while a live setting is still to be undone.
    type: str
    choices: [present, absent]
    default: present
attributes:
  check_mode: {description: Says whether the packages would change., support: full}
  diff_mode: {description: Shows the noted packages., support: full}
"""

EXAMPLES = r"""
- name: Remove the lab's tools, records and code
  jitterlab.lab.tuning_records:
    state: absent
"""

RETURN = ""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule(
        {
            "packages": {"type": "list", "elements": "str", "default": []},
            "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        }
    )
    with module.host() as host:
        from jitterlab.host.tuning import records

        if module.params["state"] == "absent":
            module.exit_json(**records.remove(host))
        module.exit_json(**records.note_packages(host, module.params["packages"]))


if __name__ == "__main__":
    main()
