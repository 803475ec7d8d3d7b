"""Reserve a host for one campaign, or give it up."""

from __future__ import annotations

DOCUMENTATION = r"""
module: claim
short_description: Reserve a host for one campaign, or give it up
description:
  - A claim survives a reboot. Claiming fails, naming the holder, if another campaign has the host.
  - Giving a host up ends the campaign's runner. The claim stays while runs wait to be collected.
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host]
attributes:
  check_mode: {description: Predicts the change., support: full}
  diff_mode: {description: Shows the campaign that holds the host., support: full}
options:
  state:
    description: V(query) only surveys the host.
    type: str
    choices: [present, absent, query]
    default: present
  campaign: {description: The campaign's name., type: str, required: true}
  id: {description: Tells campaigns of one name apart. Required to claim., type: str}
  owner: {description: Whom a second campaign is told to ask. Required to claim., type: str}
  context: {description: The host's test link and CPUs., type: dict, default: {}}
  stages:
    description: The settings of each group of cells, for the survey to judge.
    type: list
    elements: dict
    default: []
  programs: {description: Programs to look for., type: list, elements: str, default: []}
  xdp: {description: Whether the probe needs libxdp., type: bool, default: false}
  as_found: {description: Whether the host stays unprovisioned., type: bool, default: false}
"""

EXAMPLES = r"""
- name: Keep campaigns off a host
  jitterlab.lab.claim: {campaign: maintenance, id: maintenance, owner: "{{ ansible_user }}"}
"""

RETURN = r"""
survey:
  description: What the host holds, lacks and cannot do.
  returned: unless O(state=absent)
  type: dict
  contains:
    held: {description: Whether the campaign had the host already., type: bool}
    running: {description: Whether a runner is at work., type: bool}
    leftovers: {description: Whether there are runs to collect., type: bool}
    room_bytes: {description: The space for runs once those are collected., type: int}
    obstacles: {description: Why each stage cannot run here., type: list, elements: list}
    forecasts: {description: The system that each stage would measure., type: list, elements: dict}
    provisioned: {description: Whether the host has a profile., type: bool}
    built: {description: Whether the probe is built., type: bool}
    missing: {description: The programs that are not installed., type: list, elements: str}
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule(
        {
            "state": {"choices": ["present", "absent", "query"], "default": "present"},
            "campaign": {"type": "str", "required": True},
            "id": {"type": "str"},
            "owner": {"type": "str"},
            "context": {"type": "dict", "default": {}},
            "stages": {"type": "list", "elements": "dict", "default": []},
            "programs": {"type": "list", "elements": "str", "default": []},
            "xdp": {"type": "bool", "default": False},
            "as_found": {"type": "bool", "default": False},
        },
        required_if=[("state", "present", ["id", "owner"])],
    )
    params = module.params
    with module.host() as host:
        from jitterlab.host.runner import api
        from jitterlab.host.runner.watch import note_visit

        note_visit(host.state)
        if params["state"] == "absent":
            released = api.release(host, params["campaign"])
            module.exit_change("claim", params["campaign"] if released else None, None)
        before = params["campaign"] if api.holds(host, params["campaign"]) else None
        after = before
        if params["state"] == "present":
            api.claim(host, params["campaign"], params["id"], params["owner"])
            after = params["campaign"]
        module.exit_change("claim", before, after, survey=api.survey(host, params, bool(before)))


if __name__ == "__main__":
    main()
