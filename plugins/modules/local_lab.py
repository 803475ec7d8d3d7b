"""Make or remove a network namespace for each host of the benches."""

from __future__ import annotations

DOCUMENTATION = r"""
module: local_lab
short_description: Make or remove a network namespace for each host of the benches
description:
  - The bridge that joins them is in a namespace too, so the machine's own network does not change.
  - The lab stays up while it measures, or while another campaign or live playbook has it.
  - Needs root.
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host]
attributes:
  check_mode: {description: Predicts the change., support: full}
  diff_mode: {description: Shows the lab's namespaces., support: full}
options:
  state: {description: Up or down., type: str, choices: [present, absent], default: present}
  name: {description: The prefix of the namespaces' names., type: str, default: jitterlab}
  benches: {description: As in the inventory. Required for O(state=present)., type: dict}
  campaign:
    description: If set, the lab stays up when another campaign holds it.
    type: str
    default: ""
  process:
    description: The calling playbook's process id. The lab stays until it takes it down, or ends.
    type: int
    default: 0
"""

EXAMPLES = r"""
- name: Make the namespaces
  jitterlab.lab.local_lab: {benches: "{{ benches }}"}
  become: true
"""

RETURN = r"""
kept: {description: Why the lab stays up., returned: if it does in spite of O(state), type: str}
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule(
        {
            "state": {"choices": ["present", "absent"], "default": "present"},
            "name": {"type": "str", "default": "jitterlab"},
            "benches": {"type": "dict"},
            "campaign": {"type": "str", "default": ""},
            "process": {"type": "int", "default": 0},
        },
        required_if=[("state", "present", ["benches"])],
    )
    params = module.params
    with module.host() as host:
        from jitterlab.host import netns

        if params["state"] == "present":
            done = netns.up(host, params["name"], params["benches"], params["process"])
        else:
            done = netns.down(host, params["name"], params["campaign"], params["process"])
        kept = {"kept": f"the local lab stays up: {done.kept}"} if done.kept else {}
        module.exit_change("namespaces", done.before, done.after, **kept)


if __name__ == "__main__":
    main()
