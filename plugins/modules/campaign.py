"""Bring a campaign to its next state on the controller."""

from __future__ import annotations

DOCUMENTATION = r"""
module: campaign
short_description: Bring a campaign to its next state on the controller
description:
  - The experiment and stop playbooks show the order, with M(jitterlab.lab.campaign_host).
author: [The jitterlab maintainers (!UNKNOWN)]
attributes:
  check_mode:
    description: Validates the experiment and prints the plan.
    support: partial
    details: Later states are skipped, and V(stopping) is refused.
  diff_mode: {description: No host changes., support: none}
options:
  state:
    description:
      - V(open) plans the experiment, and begins or resumes its campaign.
      - V(scheduled) shares out the missing runs among the benches that are claimed.
      - V(stopping) asks the playbook that runs the campaign to start nothing more.
      - V(taken_over) waits for that playbook to end.
      - V(closed) prints the summary, and fails if the campaign is not complete.
    type: str
    choices: [open, scheduled, stopping, taken_over, closed]
    required: true
  benches: {description: As in the inventory. For V(open) and V(stopping)., type: dict}
  name: {description: The campaign's name. By default it is made up or found., type: str}
  experiment: {description: An experiment's name or path., type: str}
  duration: {description: Replaces the duration of every cell., type: str}
  data_dir: {description: Where runs are stored., type: path, default: data}
  session: {description: RV(session). Required for the other states., type: path}
"""

EXAMPLES = r"""
- name: Print the plan
  jitterlab.lab.campaign: {state: open, experiment: demo, benches: "{{ benches }}"}
  check_mode: true
"""

RETURN = r"""
session: {description: What this playbook's later tasks share., returned: at the start, type: str}
name: {description: The campaign's name., returned: at the start, type: str}
hosts: {description: The benches' hosts., returned: at the start, type: list, elements: str}
process: {description: The playbook's process id., returned: at the start, type: int}
stages: {description: The stages with work., returned: when scheduled, type: list, elements: int}
"""
