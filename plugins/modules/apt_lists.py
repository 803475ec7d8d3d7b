"""Update apt's lists, in turn with the host's own updates."""

from __future__ import annotations

DOCUMENTATION = r"""
module: apt_lists
short_description: Update apt's lists, in turn with the host's own updates
description:
  - Waits up to 15 minutes for the locks of apt and dpkg, before the update and after it.
  - Unlike the update of M(ansible.builtin.apt), it does not fail for one unreachable mirror, as on
    a board without internet.
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host]
attributes:
  check_mode:
    description: Whether it can run without changing the host.
    details: Nothing is updated.
    support: partial
  diff_mode: {description: The lists do not count as a change., support: none}
"""

EXAMPLES = r"""
- name: Update apt's lists
  jitterlab.lab.apt_lists:
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule({})
    if module.check_mode:
        module.exit_json(changed=False)
    with module.host():
        from jitterlab.common.shell import run
        from jitterlab.host import package_locks

        package_locks.patiently(lambda: run("apt-get", "-qy", "update", timeout=3600))
        package_locks.await_turn()  # An installation does not wait for every one of the locks.
        module.exit_json(changed=False)


if __name__ == "__main__":
    main()
