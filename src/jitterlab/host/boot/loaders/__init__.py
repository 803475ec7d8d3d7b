"""The boot loaders that we can drive."""

from __future__ import annotations

from jitterlab.host.boot.loaders.base import Loader
from jitterlab.host.boot.loaders.bls import Bls
from jitterlab.host.boot.loaders.extlinux import Extlinux, UBootMenu
from jitterlab.host.boot.loaders.grub import Grub
from jitterlab.host.boot.loaders.raspberry import RaspberryPi
from jitterlab.host.boot.loaders.systemd_boot import SystemdBoot
from jitterlab.host.boot.machine import Machine


def detect(machine: Machine) -> Loader | None:
    """The loader that booted this machine. Files of an unused one are often lying about."""
    kinds: tuple[type[Loader], ...] = (SystemdBoot, Bls, Grub, RaspberryPi, UBootMenu, Extlinux)
    return next((loader for kind in kinds if (loader := kind(machine)).in_use()), None)
