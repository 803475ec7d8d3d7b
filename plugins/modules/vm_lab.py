"""Start or remove a QEMU guest for each host of the benches."""

from __future__ import annotations

DOCUMENTATION = r"""
module: vm_lab
short_description: Start or remove a QEMU guest for each host of the benches
description:
  - Works on the controller, and builds the cached Debian image if it is missing.
author: [The jitterlab maintainers (!UNKNOWN)]
attributes:
  check_mode: {description: Builds and starts nothing., support: full}
  diff_mode: {description: Shows the state., support: full}
options:
  state:
    description:
      - V(absent) ends the guests and deletes their disks.
      - V(repository) fills O(folder) with the packages that Debian hosts without internet need.
    type: str
    choices: [present, absent, repository]
    default: present
  folder: {description: A folder of the lab's or the repository's own., type: path, required: true}
  benches: {description: As in the inventory. Required for O(state=present)., type: dict}
  release: {description: The Debian release. By default 12., type: int}
  cpus: {description: CPUs of each guest. By default 2., type: int}
  memory_mib: {description: Memory of each guest. By default 1024., type: int}
  lifetime: {description: The guests end by themselves after this long. By default 24h., type: str}
  packages: {description: More Debian packages for the repository., type: list, elements: str}
  preinstalled: {description: Start with the RT kernel and load tools installed., type: bool}
  edu: {description: Give each guest QEMU's edu device., type: bool}
  devices: {description: Give the guests a bound edu card and wired GPIO lines., type: bool}
  kind:
    description: V(minimal), which is the default, V(realistic), V(systemd-boot) or V(arm64).
    type: str
  card: {description: "The test link's card, V(virtio) or V(e1000e).", type: str}
  mirror: {description: A Debian mirror's URL. By default the controller's own., type: str}
  architecture: {description: The repository's Debian architecture., type: str, default: amd64}
"""

EXAMPLES = r"""
- name: Start the guests
  jitterlab.lab.vm_lab: {folder: ~/.cache/jitterlab/labs/vm, benches: "{{ benches }}"}
"""

RETURN = r"""
accelerator: {description: What QEMU runs them with., returned: if O(state=present), type: str}
"""
