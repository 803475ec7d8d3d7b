"""What all modules over ``jitterlab.host`` have in common."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  host_name:
    description: The host's name in the inventory. The action plugin sets it.
    type: str
  home:
    description:
      - Our folder on the host. The action plugin sets it from C(jitterlab_home).
    type: path
  state_dir:
    description:
      - The host's lock, journals and spool. The action plugin sets it from C(jitterlab_state_dir).
    type: path
  controller_boot_id:
    description: Tells the host whether it is the controller. The action plugin sets it.
    type: str
  bundle:
    description: The code that runs on the host. The action plugin sets it.
    type: str
  bundle_digest:
    description: The name of that code's folder. The action plugin sets it.
    type: str
requirements:
  - The Python package C(jitterlab) beside Ansible on the controller
  - Python 3.9 or later on the host
"""
