"""The request that the tuning modules take."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  profile:
    description: A profile's name or path. Beside O(settings) it is only a label.
    type: str
  settings:
    description: Settings to use in place of a profile's, as C(docs/profiles.md) describes them.
    type: dict
  interface:
    description: The test link. By default, this host's in the variable C(benches).
    type: str
  context:
    description:
      - The host's end of its bench, and the variables C(isolated_cpus), C(housekeeping_cpus) and
        C(allow_controller_tuning). The action plugin sets it.
    type: dict
    suboptions:
      interface: {description: The test link., type: str}
      address: {description: This host's address on it., type: str}
      prefix: {description: The length of that address's prefix., type: int}
      peer_address: {description: The other end's address., type: str}
      isolated_cpus: {description: The CPUs kept for the probe., type: raw}
      housekeeping_cpus: {description: The CPUs for all else., type: raw}
      allow_controller_tuning: {description: Whether this may be the controller., type: bool}
"""

    CHANGE = r"""
options:
  section:
    description:
      - Replace only this section of the host's settings, and keep the others.
      - It is then an error if the host can take none of the settings.
    type: str
    choices: [nic, qdisc, sysctl, cpuset, irq]
  state:
    description: V(absent) returns every setting to how it was first found.
    type: str
    choices: [present, absent]
    default: present
  rollback_after:
    description:
      - How long a change to the link that Ansible uses waits to be confirmed. At least V(10s).
      - By default the variable C(provision_rollback_after), or else V(60s).
    type: str
"""
