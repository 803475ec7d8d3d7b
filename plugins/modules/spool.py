"""Read or delete the runs that wait on a host."""

from __future__ import annotations

DOCUMENTATION = r"""
module: spool
short_description: Read or delete the runs that wait on a host
description:
  - M(jitterlab.lab.runner) lists them. Delete a run only once its copy has the listed checksums.
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host]
attributes:
  check_mode: {description: Deletes nothing., support: full}
  diff_mode: {description: Shows the runs in the spool., support: full}
options:
  read:
    description: Stretches of files to return.
    type: list
    elements: dict
    default: []
    suboptions:
      run: {description: The run's name., type: str, required: true}
      file: {description: A file of that run., type: str, required: true}
      offset: {description: The first byte., type: int, required: true}
      length: {description: The number of bytes., type: int, required: true}
  delete: {description: Runs to delete., type: list, elements: str, default: []}
"""

EXAMPLES = r"""
- name: Ask which runs wait
  jitterlab.lab.spool:
  register: spool
"""

RETURN = r"""
runs: {description: The runs that are left., returned: success, type: list, elements: str}
blocks:
  description: The bytes of each stretch, deflated and in base64.
  returned: success
  type: list
  elements: str
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    stretch = {
        "run": {"type": "str", "required": True},
        "file": {"type": "str", "required": True},
        "offset": {"type": "int", "required": True},
        "length": {"type": "int", "required": True},
    }
    module = HostModule(
        {
            "read": {"type": "list", "elements": "dict", "default": [], "options": stretch},
            "delete": {"type": "list", "elements": "str", "default": []},
        }
    )
    with module.host() as host:
        from jitterlab.common.messages.campaign import Range
        from jitterlab.host.spool import Spool

        spool = Spool(host.state)
        blocks = spool.read(Range(**wanted) for wanted in module.params["read"])
        before, unwanted = spool.runs(), set(module.params["delete"])
        if not host.check_mode:
            spool.delete(unwanted)
        left = [run for run in before if run not in unwanted]
        module.exit_change("runs", before, left, runs=left, blocks=blocks)


if __name__ == "__main__":
    main()
