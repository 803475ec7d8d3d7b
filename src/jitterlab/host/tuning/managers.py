"""The network managers, which delete an address that they did not give, and taking their link.

A link is taken by a file in ``/run``, so a power cycle gives it back. The boot unit takes it anew.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from jitterlab.common import files
from jitterlab.common.errors import LabError
from jitterlab.host.tuning import system
from jitterlab.host.tuning.knob import Knob, Want
from jitterlab.host.tuning.target import Target

_HEADER = "# Written by jitterlab's provision.yml; restore.yml removes it.\n"
_LETS_GO_WITHIN_S = 15
_NM_UNMANAGED = "10"


class _NetworkManager:
    name = process = "NetworkManager"
    file = "/run/NetworkManager/conf.d/90-jitterlab-{interface}.conf"
    text = "[device-jitterlab-{interface}]\nmatch-device=interface-name:{interface}\nmanaged=0\n"

    def manages(self, interface: str) -> bool:
        try:
            state = system.run("nmcli", "-g", "GENERAL.STATE", "device", "show", interface)
        except LabError:  # It has not seen the device, as when it runs in another namespace.
            return False
        return state.partition(" ")[0].strip() != _NM_UNMANAGED

    def reload(self, interface: str, managed: bool) -> None:
        """The file counts only for a device that appears later, as when it is plugged in again."""
        system.run("nmcli", "general", "reload", "conf")
        system.run("nmcli", "device", "set", interface, "managed", "yes" if managed else "no")


class _Networkd:
    name, process = "systemd-networkd", "systemd-network"
    file = "/run/systemd/network/00-jitterlab-{interface}.network"  # The first match counts.
    text = "[Match]\nName={interface}\n\n[Link]\nUnmanaged=yes\n"

    def manages(self, interface: str) -> bool:
        index = system.read(f"/sys/class/net/{interface}/ifindex")
        state = (system.read(f"/run/systemd/netif/links/{index}") or "").splitlines()
        return any(f"ADMIN_STATE={s}" in state for s in ("configuring", "configured", "failed"))

    def reload(self, interface: str, managed: bool) -> None:
        system.run("networkctl", "reload")
        system.run("networkctl", "reconfigure", interface)


_MANAGERS = {manager.name: manager for manager in (_NetworkManager(), _Networkd())}


def managers_of(interface: str) -> list[str]:
    """The running managers that configure an interface. It needs no root."""
    return [name for name in _running() if _MANAGERS[name].manages(interface)]


def _running() -> list[str]:
    processes = system.processes().values()
    return [name for name, manager in _MANAGERS.items() if manager.process in processes]


class Taken(Knob):
    """Whether a manager (the detail) leaves an interface (the subject) to us."""

    essential = True

    @property
    def label(self) -> str:
        return self.detail

    @property
    def _file(self) -> str:
        return _MANAGERS[self.detail].file.format(interface=self.subject)

    def read(self) -> Any:
        return "managed" if self.detail in managers_of(self.subject) else "unmanaged"

    def holds(self, value: Any, receipt: Any) -> bool:
        """At boot a manager may not have come to the link yet, so the file must be there too."""
        return system.path(self._file).exists() and self.read() == "unmanaged"

    def write(self, value: Any) -> Any:
        path = system.path(self._file)
        text = _MANAGERS[self.detail].text.format(interface=self.subject)
        files.write_atomic(path, _HEADER + text)
        path.parent.chmod(0o755)  # Whatever the umask: systemd-networkd is not root.
        path.chmod(0o644)
        with suppress(LabError):  # Where it has not seen the link yet, the file does it.
            self._reload(managed=False)
        deadline = time.monotonic() + _LETS_GO_WITHIN_S
        while self.read() == "managed":
            if time.monotonic() > deadline:
                raise LabError(f"{self.detail} does not let go of {self.subject}")
            time.sleep(0.2)

    def undo(self, saved: Any) -> None:
        """Only a link that was managed at provisioning has this knob, whatever a boot has shown."""
        system.path(self._file).unlink(missing_ok=True)
        self._reload(managed=True)

    def _reload(self, managed: bool) -> None:
        if self.detail in _running():
            _MANAGERS[self.detail].reload(self.subject, managed)


def wants(target: Target) -> Iterator[Want]:
    """They come before the address: a manager that lets go takes the link down."""
    if target.interface and target.get("address"):
        for manager in target.context.get("taken_from", []):
            yield Want("address", Taken(target.interface, manager), "unmanaged")
