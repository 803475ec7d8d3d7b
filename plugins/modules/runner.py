"""Start or end the detached process that measures a campaign's cells."""

from __future__ import annotations

DOCUMENTATION = r"""
module: runner
short_description: Start or end the detached process that measures a campaign's cells
description:
  - The runner outlives the task. It starts only on a host that M(jitterlab.lab.claim) has reserved.
  - A runner that is ended records the cell that it was in. Another campaign's is left alone.
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host]
attributes:
  check_mode: {description: Predicts the change., support: full}
  diff_mode: {description: Shows the campaign whose runner is at work., support: full}
options:
  state:
    description:
      - V(halted) is V(stopped), but also undoes what a dead runner has left and lists the spool.
    type: str
    choices: [started, stopped, halted]
    required: true
  campaign: {description: The campaign's name., type: str, required: true}
  plan:
    description:
      - The host's tasks, as M(jitterlab.lab.campaign_host) makes them. Required to start.
      - It holds the campaign's token and C(jitterlab_env), so it is never logged.
    type: json
  needed_bytes: {description: The space that the tasks need., type: int, default: 0}
  batch_bytes:
    description: About how much of the spool comes with the listing. By default, nothing.
    type: int
    default: 0
"""

EXAMPLES = r"""
- name: End the measuring, and keep the runs on the host
  jitterlab.lab.runner: {campaign: soak, state: stopped}
"""

RETURN = r"""
listing:
  description: The spool.
  returned: if O(state=halted)
  type: dict
  contains:
    held: {description: Whether the campaign has the host., type: bool}
    runs: {description: Each run's files with their sizes and checksums., type: dict}
    blocks: {description: The files' first bytes., type: list, elements: str}
"""

import json

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule(
        {
            "state": {"choices": ["started", "stopped", "halted"], "required": True},
            "campaign": {"type": "str", "required": True},
            # As a dict, each of its values would be blanked wherever it occurs in the reply.
            "plan": {"type": "json", "no_log": True},
            "needed_bytes": {"type": "int", "default": 0},
            "batch_bytes": {"type": "int", "default": 0},
        },
        required_if=[("state", "started", ["plan"])],
    )
    params, campaign = module.params, module.params["campaign"]
    with module.host() as host:
        from jitterlab.host.runner import api

        if params["state"] == "started":
            api.dispatch(host, campaign, json.loads(params["plan"]), params["needed_bytes"])
            module.exit_change("runner", None, campaign)
        before = campaign if api.end(host, campaign) else None
        if params["state"] == "stopped":
            module.exit_change("runner", before, None)
        listing = api.halt(host, campaign, params["batch_bytes"])
        module.exit_change("runner", before, None, listing=listing)


if __name__ == "__main__":
    main()
