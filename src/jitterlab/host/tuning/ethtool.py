"""The knobs of a network card's driver. A knob's subject is the interface."""

from __future__ import annotations

import re
from collections import Counter
from contextlib import suppress
from typing import Any

from jitterlab.common.catalog.network import OFFLOADS
from jitterlab.common.errors import LabError
from jitterlab.common.shell import NOT_RUN
from jitterlab.host.tuning import interrupts, link, system
from jitterlab.host.tuning.knob import Knob, Unsupported


def _ethtool(*argv: object) -> str:
    try:
        return system.run("ethtool", *argv)
    except LabError as error:
        if error.code == NOT_RUN:
            raise
        raise Unsupported(" ".join(str(error).split())) from None


def driver(interface: str) -> str | None:
    """As the driver names itself. sysfs has the name of each board's glue around stmmac."""
    with suppress(LabError):
        if named := re.search(r"^driver: (\S+)", _ethtool("-i", interface), re.M):
            return named[1]
    return None


def clock(interface: str) -> str | None:
    """The device file of the card's PTP clock."""
    with suppress(LabError):
        shown = _ethtool("-T", interface)
        if index := re.search(r"^(?:PTP Hardware Clock|Hardware .* index): (\d+)", shown, re.M):
            return f"/dev/ptp{index[1]}"
    return None


def tx_queues(interface: str) -> int:
    listed = len(system.glob(f"/sys/class/net/{interface}/queues/tx-*"))
    if not link.is_up(interface):  # Until it is first opened, igb lists 8 whatever the card has.
        with suppress(LabError):
            return min(listed, _sending(_channels(interface)[1]) or listed)
    return listed


def _sending(channels: dict[str, int]) -> int | None:
    return channels.get("combined") or channels.get("tx")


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
        return max(_sending(_channels(interface)[0]) or 0, tx_queues(interface))
    except LabError:
        return tx_queues(interface)


class Channels(Knob):
    essential = True

    def read(self) -> Any:
        return tx_queues(self.subject)

    def write(self, value: Any) -> Any:
        self._set({kind: min(value, most) for kind, most in _channels(self.subject)[0].items()})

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
        except LabError:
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


class Ring(Knob):
    """The size of the ``rx`` or the ``tx`` rings."""

    def read(self) -> Any:
        return self._sizes()[1]

    def write(self, value: Any) -> Any:
        _ethtool("-G", self.subject, self.detail, value)

    def most(self) -> int | None:
        with suppress(LabError):
            return self._sizes()[0]
        return None

    def _sizes(self) -> list[int]:
        """The largest, then the present one."""
        sizes = re.findall(rf"^{self.detail.upper()}:\s+(\d+)", _ethtool("-g", self.subject), re.M)
        if len(sizes) != 2:
            raise Unsupported(f"{self.subject} has no {self.detail} ring to size")
        return [int(size) for size in sizes]


class Pause(Knob):
    """``autoneg``, ``rx`` or ``tx``."""

    @property
    def label(self) -> str:
        return self.detail

    def read(self) -> Any:
        row = "Autonegotiate" if self.detail == "autoneg" else self.detail.upper()
        if shown := re.search(rf"^{row}:\s+(on|off)", _ethtool("-a", self.subject), re.M):
            return shown[1]
        raise Unsupported(f"{self.subject} has no pause frames")

    def write(self, value: Any) -> Any:
        _ethtool("-A", self.subject, self.detail, value)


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

    def holds(self, value: Any, receipt: Any) -> bool:
        shown = self._shown()
        if shown[1] != value and "[fixed]" in shown[0].splitlines()[0]:
            raise Unsupported(f"{self.subject} has {self.detail} {shown[1]} for good")
        return bool(shown[1] == value)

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


def _filters_in(listing: str) -> dict[str, str]:
    _, *pieces = re.split(r"^Filter: (\d+)$", listing, flags=re.M)
    return {slot: " ".join(text.split()) for slot, text in zip(pieces[::2], pieces[1::2])}


class Steering(Knob):
    """Receive filters. The value is a list of rules for ``ethtool -N``.

    Where the card refuses them, its RSS table sends everything to queue 0.
    """

    _BY_TABLE = "RSS table"

    def read(self) -> Any:
        rings, table = self._table()
        if rings > 1 and set(table) == {0}:
            return "all traffic to queue 0, by the RSS table"
        return f"{len(self._filters() or {})} rules"

    def write(self, value: Any) -> Any:
        present = self._filters() or {}
        try:
            for rule in value:
                _ethtool("-N", self.subject, *rule.split())
        except Unsupported as refusal:
            self._remove_filters(but=list(present))
            if not self._is_spread() and set(self._table()[1]) != {0}:
                raise Unsupported(
                    f"{refusal}; and it has no RSS table in its first state"
                ) from None
            _ethtool("-X", self.subject, "equal", 1)
            return self._BY_TABLE
        return {slot: text for slot, text in (self._filters() or {}).items() if slot not in present}

    def holds(self, value: Any, receipt: Any) -> bool:
        if receipt == self._BY_TABLE:
            return set(self._table()[1]) == {0}
        present = self._filters()
        if present is None and not self._table()[1]:
            raise Unsupported(f"{self.subject} has neither receive filters nor an RSS table")
        return bool(receipt) and receipt.items() <= (present or {}).items()

    def save(self) -> Any:
        return {"filters": list(self._filters() or {}), "spread": self._is_spread()}

    def undo(self, saved: Any) -> None:
        if isinstance(saved, list):  # As earlier versions saved it.
            saved = {"filters": saved, "spread": False}
        self._remove_filters(but=saved["filters"])
        if saved["spread"] and not self._is_spread():
            _ethtool("-X", self.subject, "default")

    def is_possible(self) -> bool:
        return self._filters() is not None or bool(self._table()[1])

    def receipt_of(self, noted: str) -> Any:
        """From an export's note: the way that it took, then what ethtool showed."""
        return self._BY_TABLE if noted.startswith("table") else _filters_in(noted)

    def _remove_filters(self, but: list[str]) -> None:
        for slot in (self._filters() or {}).keys() - set(but):
            _ethtool("-N", self.subject, "delete", slot)

    def _filters(self) -> dict[str, str] | None:
        try:
            return _filters_in(_ethtool("-n", self.subject))
        except Unsupported:
            return None

    def _table(self) -> tuple[int, list[int]]:
        """The number of receive queues, and the queue of each hash value."""
        try:
            shown = _ethtool("-x", self.subject)
        except Unsupported:
            return 0, []
        rings = re.search(r"with (\d+) RX ring", shown)
        rows = re.findall(r"^ *\d+:((?: +\d+)+) *$", shown, re.M)
        return int(rings[1]) if rings else 0, [int(queue) for queue in " ".join(rows).split()]

    def _is_spread(self) -> bool:
        """Evenly over all queues, as drivers start. ethtool could not put any other table back."""
        rings, table = self._table()
        shares = Counter(table).values()
        return len(shares) == rings > 1 and max(shares) - min(shares) <= 1
