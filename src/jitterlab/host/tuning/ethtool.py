"""The knobs of a network card's driver. A knob's subject is the interface."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from jitterlab.common.catalog.network import OFFLOADS
from jitterlab.common.errors import LabError
from jitterlab.host.tuning import interrupts, system
from jitterlab.host.tuning.knob import Knob, Unsupported


def _ethtool(*argv: object) -> str:
    try:
        return system.run("ethtool", *argv)
    except LabError as error:
        raise Unsupported(" ".join(str(error).split())) from None


def tx_queues(interface: str) -> int:
    return len(system.glob(f"/sys/class/net/{interface}/queues/tx-*"))


def _channels(interface: str) -> tuple[dict[str, int], dict[str, int]]:
    """The most and the present number of channels, of the kinds that the card counts in."""
    most, now = (
        {kind.lower(): int(n) for kind, n in re.findall(r"^(RX|TX|Combined):\s+(\d+)", text, re.M)}
        for text in _ethtool("-l", interface).partition("Current hardware settings")[::2]
    )
    kinds = (
        ["combined"] if now.get("combined") else [kind for kind in ("rx", "tx") if now.get(kind)]
    )
    if not kinds:
        raise Unsupported(f"{interface} has no channels to set")
    return {kind: most[kind] for kind in kinds}, {kind: now[kind] for kind in kinds}


def most_queues(interface: str) -> int:
    try:
        return max(min(_channels(interface)[0].values()), tx_queues(interface))
    except Unsupported:
        return tx_queues(interface)


class Channels(Knob):
    essential = True

    def read(self) -> Any:
        return tx_queues(self.subject)

    def write(self, value: Any) -> Any:
        self._set(dict.fromkeys(_channels(self.subject)[1], value))

    def save(self) -> Any:
        # Drivers spread their interrupts anew, and leave those of unused queues where they were.
        spread = [f"/proc/irq/{n}/smp_affinity_list" for n in interrupts.of_interface(self.subject)]
        return {"counts": self._counts(), "spread": {name: system.read(name) for name in spread}}

    def undo(self, saved: Any) -> None:
        if saved["counts"] and self._counts() != saved["counts"]:
            self._set(saved["counts"])
            for name, affinity in saved["spread"].items():
                with suppress(OSError):
                    system.write(name, affinity)

    def _counts(self) -> dict[str, int] | None:
        try:
            return _channels(self.subject)[1]
        except Unsupported:
            return None

    def _set(self, counts: dict[str, int]) -> None:
        system.run("ethtool", "-L", self.subject, *(w for pair in counts.items() for w in pair))


class LeastChannels(Channels):
    def holds(self, value: Any, receipt: Any) -> bool:
        return bool(self.read() >= value)


class Coalesce(Knob):
    def read(self) -> Any:
        shown = _ethtool("-c", self.subject)
        values = dict(re.findall(r"^([a-z-]+):\s+(\d+)", shown, re.M))
        if adaptive := re.search(r"Adaptive RX: (\S+)\s+TX: (\S+)", shown):
            values.update({"adaptive-rx": adaptive[1], "adaptive-tx": adaptive[2]})
        if values.get(self.detail, "n/a") == "n/a":
            raise Unsupported(f"{self.subject} has no {self.detail}")
        return values[self.detail]

    def write(self, value: Any) -> Any:
        _ethtool("-C", self.subject, self.detail, value)


class Eee(Knob):
    def read(self) -> Any:
        status = re.search(r"EEE status: (enabled|disabled)", _ethtool("--show-eee", self.subject))
        if not status:
            raise Unsupported(f"{self.subject} has no Energy-Efficient Ethernet")
        return "on" if status[1] == "enabled" else "off"

    def write(self, value: Any) -> Any:
        _ethtool("--set-eee", self.subject, "eee", value)


class Offload(Knob):
    def read(self) -> Any:
        return self._shown()[1]

    def write(self, value: Any) -> Any:
        _ethtool("-K", self.subject, self.detail, value)

    def save(self) -> Any:
        # Turning a group such as tso back on would also turn on members that were off.
        shown = self._shown()
        return dict(re.findall(r"\t(\S+): (on|off)$", shown[2], re.M)) or {self.detail: shown[1]}

    def undo(self, saved: Any) -> None:
        if self.save() != saved:
            _ethtool("-K", self.subject, *(word for pair in saved.items() for word in pair))

    def _shown(self) -> re.Match[str]:
        pattern = rf"^{OFFLOADS[self.detail]}: (on|off).*((?:\n\t.*)*)"
        if shown := re.search(pattern, _ethtool("-k", self.subject), re.M):
            return shown
        raise Unsupported(f"{self.subject} has no {self.detail} offload")


class Steering(Knob):
    """Receive filters. The value is a list of rules for ``ethtool -N``."""

    def read(self) -> Any:
        return f"{len(self._filters())} rules"

    def write(self, value: Any) -> Any:
        present = self._filters()
        try:
            for rule in value:
                _ethtool("-N", self.subject, *rule.split())
        except Unsupported:
            self.undo(list(present))
            raise
        return {slot: text for slot, text in self._filters().items() if slot not in present}

    def holds(self, value: Any, receipt: Any) -> bool:
        present = self._filters()
        return bool(receipt) and receipt.items() <= present.items()

    def save(self) -> Any:
        return list(self._filters())

    def undo(self, saved: Any) -> None:
        for slot in self._filters().keys() - set(saved):
            _ethtool("-N", self.subject, "delete", slot)

    def _filters(self) -> dict[str, str]:
        _, *pieces = re.split(r"^Filter: (\d+)$", _ethtool("-n", self.subject), flags=re.M)
        return {slot: " ".join(text.split()) for slot, text in zip(pieces[::2], pieces[1::2])}
