"""Bring a host of a bench to its next state in a campaign."""

from __future__ import annotations

DOCUMENTATION = r"""
module: campaign_host
short_description: Bring a host of a bench to its next state in a campaign
description:
  - Works out on the controller what the host's role in its bench asks of it, and has that done by
    M(jitterlab.lab.claim), M(jitterlab.lab.ports), M(jitterlab.lab.runner) and
    M(jitterlab.lab.spool).
  - Every host of a bench must reach a state before any goes on, as the linear strategy ensures.
author: [The jitterlab maintainers (!UNKNOWN)]
attributes:
  check_mode: {description: The task is skipped., support: none}
  diff_mode: {description: Shows the diffs of the modules that it runs., support: full}
options:
  state:
    description:
      - V(claimed) reserves and surveys the host.
      - V(reattached) follows a runner that an earlier playbook left measuring.
      - V(listening) answers on the ports that the bench's other hosts need.
      - V(tried) calls those ports, and takes the bench out of the campaign if one is blocked.
      - V(prepared) checks the space for the largest stage.
      - V(entered) says how the host is to be provisioned for O(stage).
      - V(standing_by) starts the runner of a server or traffic host.
      - V(measured) starts the client's runner, and shows its progress until it ends.
      - V(stopped) ends the client's runner.
      - V(collected) copies the host's runs, and deletes there those that arrived whole.
      - V(published) judges and stores the bench's runs.
      - V(failed) takes the bench out of the campaign.
      - V(released) gives the host up.
    type: str
    choices: [claimed, reattached, listening, tried, prepared, entered, standing_by, measured,
              stopped, collected, published, failed, released]
    required: true
  session: {description: From M(jitterlab.lab.campaign)., type: path, required: true}
  stage: {description: A group of cells that need the hosts provisioned alike., type: int}
  reason: {description: Why the host failed., type: str, default: failed}
"""

EXAMPLES = r"""
- name: Claim the host
  jitterlab.lab.campaign_host: {state: claimed, session: "{{ opened.session }}"}
"""

RETURN = r"""
needs_probe: {description: Whether the probe must be built., returned: when claimed, type: bool}
needs_xdp: {description: Whether it needs libxdp., returned: when claimed, type: bool}
missing: {description: Programs to install., returned: when claimed, type: list, elements: str}
tries_ports: {description: Whether the ports are to be tried., returned: when claimed, type: bool}
has_work: {description: Whether the host has runs to do., returned: when prepared, type: bool}
again:
  description: Whether a host was power-cycled, so that the stage has to be entered again.
  returned: when published
  type: bool
provision: {description: Whether to provision the host., returned: when entered, type: bool}
profile: {description: The stage's profile., returned: when entered, type: str}
settings: {description: The stage's settings., returned: when entered, type: dict}
"""
