"""Boot a kernel and its arguments on trial, and keep them if the host returns."""

from __future__ import annotations

DOCUMENTATION = r"""
module: boot_selection
short_description: Boot a kernel and its arguments on trial, and keep them if the host returns
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host, jitterlab.lab.boot]
description: A trial that fails, or that the controller does not reach, falls back to the old boot.
attributes:
  check_mode: {description: Says whether it would reboot., support: full}
  diff_mode: {description: Shows the kernel and its command line and the default., support: full}
options:
  kernel:
    description: Which installed kernel to boot. By default, the one that was first found.
    type: str
    choices: [rt, stock]
  arguments:
    description: Words to add to the host's own command line, in place of any added before.
    type: list
    elements: str
    default: []
  restore:
    description: Also give the boot loader its own default back, if no kernel of ours is installed.
    type: bool
    default: false
  allow_reboot:
    description: Without it, a needed reboot is an error, except in check mode.
    type: bool
    default: false
  timeout:
    description: A trial that the controller has not reached by then falls back. At least V(30s).
    type: str
    default: 5m
  package_files:
    description: For check mode, the names of the files that would have been installed by now.
    type: list
    elements: str
  trial:
    description: The side of the reboot that the host is on. The action plugin sets it.
    type: str
    choices: [start, end]
"""

EXAMPLES = r"""
- name: Boot the RT kernel with two CPUs isolated
  jitterlab.lab.boot_selection:
    kernel: rt
    arguments: [isolcpus=2-3]
    allow_reboot: true
"""

RETURN = r"""
changes: {description: Changes to the boot files., type: list, elements: str, returned: success}
reboot_needed: {description: Whether they need a reboot., type: bool, returned: success}
loader: {description: The boot loader., type: str, returned: success}
can_fall_back: {description: Whether it can boot an entry once., type: bool, returned: success}
readings: {description: Each setting as it now is., type: list, elements: dict, returned: success}
rebooted: {description: Always true., type: bool, returned: after a reboot}
release: {description: The running kernel., type: str, returned: after a reboot}
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule(
        {
            "kernel": {"type": "str", "choices": ["rt", "stock"]},
            "arguments": {"type": "list", "elements": "str", "default": []},
            "restore": {"type": "bool", "default": False},
            "allow_reboot": {"type": "bool", "default": False},
            "timeout": {"type": "str", "default": "5m"},
            "package_files": {"type": "list", "elements": "str"},
            "trial": {"type": "str", "choices": ["start", "end"]},
            "allow_controller": {"type": "bool", "default": False},
        }
    )
    given = module.params
    with module.host() as host:
        from jitterlab.common.units import SECOND_NS, parse_duration
        from jitterlab.host.boot import api

        kernel, arguments, restore = given["kernel"], given["arguments"], given["restore"]
        if given["trial"] == "start":
            api.start_trial(host, kernel, arguments, parse_duration(given["timeout"]) // SECOND_NS)
            module.exit_json(changed=True)
        if given["trial"] == "end":
            module.exit_json(changed=True, **api.end_trial(host, kernel, arguments, restore))
        files = given["package_files"] if module.check_mode else None
        selected = api.select(
            host,
            kernel,
            arguments,
            restore,
            given["allow_controller"],
            given["allow_reboot"],
            files,
        )
    module.exit_json(**selected)


if __name__ == "__main__":
    main()
