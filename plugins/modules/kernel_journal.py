"""Record a kernel's installation, and keep it from becoming the default."""

from __future__ import annotations

DOCUMENTATION = r"""
module: kernel_journal
short_description: Record a kernel's installation, and keep it from becoming the default
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host, jitterlab.lab.boot]
description: M(jitterlab.lab.kernel_removal) removes the packages that came while it was open.
attributes:
  check_mode: {description: Pins and records nothing., support: full}
  diff_mode: {description: Shows the recorded packages., support: full}
options:
  state:
    description:
      - V(open) pins the default kernel and notes what is installed.
      - V(closed) records what has come since, pins the default again and removes the uploads.
      - V(installed) does the same, and fails unless the boot loader now has the wanted kernel.
    type: str
    choices: [open, installed, closed]
    required: true
  kernel:
    description: As for M(jitterlab.lab.kernel_source).
    type: str
    choices: [rt, stock]
    default: rt
  package_files:
    description: The names that M(jitterlab.lab.kernel_source) returned.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Pin the default before installing a kernel
  jitterlab.lab.kernel_journal:
    state: open
"""

RETURN = r"""
packages: {description: All that are recorded., type: list, elements: str, returned: success}
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule(
        {
            "state": {"type": "str", "choices": ["open", "installed", "closed"], "required": True},
            "kernel": {"type": "str", "choices": ["rt", "stock"], "default": "rt"},
            "package_files": {"type": "list", "elements": "str", "default": []},
            "allow_controller": {"type": "bool", "default": False},
        }
    )
    given = module.params
    with module.host() as host:
        from jitterlab.host.boot.api import journal_installation

        change = journal_installation(
            host, given["state"], given["kernel"], given["package_files"], given["allow_controller"]
        )
    module.exit_json(**change)


if __name__ == "__main__":
    main()
