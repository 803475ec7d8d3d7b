"""What the modules that change a host's boot have in common."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  allow_controller:
    description:
      - Whether the controller's own boot files may change.
      - The action plugin sets it from C(allow_controller_tuning).
    type: bool
    default: false
notes:
  - A host on which a campaign is measuring is refused.
"""
