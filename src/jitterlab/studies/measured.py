"""A campaign's valid runs, arranged by the conditions of a study."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from jitterlab.analysis.cells import MeasuredCell, any_emulated, into_cells, unique
from jitterlab.analysis.distribution import Distribution, describe
from jitterlab.analysis.gaps import worst_gap_ns
from jitterlab.analysis.platform_stalls import PlatformStalls, platform_stalls
from jitterlab.analysis.summary import microseconds
from jitterlab.analysis.timeliness import Timeliness, timeliness
from jitterlab.common.units import SECOND_NS
from jitterlab.report.wording import counted
from jitterlab.store.record import RunRecord
from jitterlab.store.run import Run
from jitterlab.studies.account import never_tried
from jitterlab.studies.sheet import Conditions, Key, key_of, matches

MEASURED, EMULATED, PUBLISHED = "measured", "emulated", "published"
STALLS = "PLATFORM STALLS"


@dataclass(frozen=True)
class Group:
    """The repeats of one of a study's cells."""

    conditions: Conditions
    runs: list[Run]
    metric: str

    @cached_property
    def pooled(self) -> Distribution:
        return describe(self.runs, self.metric)

    @cached_property
    def timeliness(self) -> Timeliness:
        return timeliness(self.runs, self.pooled)

    @cached_property
    def platform(self) -> PlatformStalls | None:
        """None for emulated timing, where everything is the platform's."""
        return None if self.source == EMULATED else platform_stalls(self.runs)

    @property
    def stalled(self) -> bool:
        """Whether the platform's own stalls make the tail."""
        return bool(self.platform and self.platform.accounts_for_tail)

    @property
    def longest_gap_us(self) -> float | None:
        return microseconds(self.timeliness.longest_gap_ns)

    @property
    def source(self) -> str:
        return EMULATED if any_emulated(self.runs) else MEASURED

    @property
    def length(self) -> str:
        """As ``5 x 2 s``: the repeats, and what each was asked to measure."""
        probe = self.runs[0].record.requested.get("probe", {})
        if duration := probe.get("duration_ns"):
            return f"{len(self.runs)} x {duration / SECOND_NS:g} s"
        count = probe.get("count") or self.pooled.slots // len(self.runs)
        return f"{len(self.runs)} x {count:,} samples"


class Measured:
    """Cells that differ in something the study does not know are never pooled: the first counts.

    Tracing costs time, so the timing of traced cells counts only where no cell is untraced.
    """

    def __init__(
        self,
        runs: Sequence[Run],
        conditions_of: Callable[[RunRecord], Conditions | None],
        metric: str | None,
    ) -> None:
        self.runs = list(runs)
        self.left_out: list[str] = []
        self.untried: list[Conditions] = []
        self._rivals: dict[Key, str] = {}
        self._groups: dict[Key, Group] = {}
        self._accounted: dict[Key, Group] = {}
        cells = [(cell, [run for run in cell.valid if run.form]) for cell in into_cells(runs)]
        all_traced = all(_trace(valid[0]) for _, valid in cells if valid)
        for cell, valid in cells:
            if not valid:
                if never_tried(cell) and (planned := conditions_of(cell.first.record)):
                    self.untried.append(planned)
                continue
            conditions, trace = conditions_of(valid[0].record), _trace(valid[0])
            homes = [self._groups] if all_traced or not trace else []
            if "server" in trace.get("accounting", []):
                homes.append(self._accounted)
            if conditions is None or all(key_of(conditions) in home for home in homes):
                self.left_out.append(cell.label)
                if conditions is not None and (all_traced or not trace):
                    self._note_rival(cell, key_of(conditions))
                continue
            for home in homes:
                group = Group(conditions, valid, metric or valid[0].record.metric)
                home.setdefault(key_of(conditions), group)

    def _note_rival(self, cell: MeasuredCell, key: Key) -> None:
        if cell.first.campaign == self._groups[key].runs[0].campaign:
            self._rivals.setdefault(key, f"{cell.label} was left out, and may say otherwise")

    def doubt(self, group: Group) -> str | None:
        """Names a cell of the same campaign whose place this one took."""
        return self._rivals.get(key_of(group.conditions))

    def accounted(self, **where: Any) -> list[Group]:
        """The cells with kernel accounting on the server."""
        return [group for group in self._accounted.values() if matches(group.conditions, where)]

    @property
    def places(self) -> set[tuple[bool, Key]]:
        """Each cell's conditions, and whether it was traced."""
        groups = (*self._groups.values(), *self._accounted.values())
        return {(bool(_trace(group.runs[0])), key_of(group.conditions)) for group in groups}

    def find(self, **conditions: Any) -> Group | None:
        return self._groups.get(key_of(conditions))

    def select(self, **where: Any) -> list[Group]:
        return [group for group in self._groups.values() if matches(group.conditions, where)]

    def levels(self, name: str, **where: Any) -> list[Any]:
        found = (group.conditions for group in self.select(**where))
        return unique(conditions[name] for conditions in found if name in conditions)

    @property
    def source(self) -> str:
        return source_of(self.select())


def _trace(run: Run) -> dict[str, Any]:
    return dict(run.record.requested.get("trace", {}))


def source_of(groups: Sequence[Group]) -> str:
    return EMULATED if any(group.source == EMULATED for group in groups) else MEASURED


def caption(groups: Sequence[Group]) -> str:
    """What must stand beside measured figures: their origin, length, scaled loads and stalls."""
    if not groups:
        return "no valid runs"
    origin = "EMULATED timing" if source_of(groups) == EMULATED else MEASURED
    if any(_trace(group.runs[0]) for group in groups):
        origin += ", traced"
    lengths = unique(group.length for group in groups)
    length = " or ".join([*lengths[:3], "others"] if len(lengths) > 3 else lengths)
    loads = (load_label(group.runs[0].record) for group in groups)
    scaled = any(mark in label for label in loads for mark in ("(", "yoon-light", "-diskless"))
    text = f"{origin}, {length} a cell" + (", scaled loads" if scaled else "")
    if stalled := sum(group.stalled for group in groups):
        text += f"; {STALLS} make the tail in {stalled} of {counted(len(groups), 'cell')}"
    return text


def observed(record: RunRecord, *path: str) -> Any:
    """A value from a run's proof, or None if the run does not have it."""
    value: Any = record.proof
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def highest_us(runs: Sequence[Run], found: Distribution) -> float | None:
    """The maximum for a claim: a stall counts, and a lost reply took at least the timeout.

    Where no deadline was missed, a gap only adds the client's wake-up, which the papers leave out.
    """
    timeout_ns = runs[0].record.requested.get("probe", {}).get("timeout_ns") if found.lost else None
    stall_ns = worst_gap_ns(runs) if found.absent or found.late else None
    times = [found.max_ns, stall_ns, timeout_ns]
    return microseconds(max(filter(None, times), default=None))


def load_label(record: RunRecord) -> str:
    """The cell's load, as ``NAME`` or, if it was scaled, ``NAME(rate=1M)``."""
    label = record.factors.get("load") or record.factors.get("server.load")
    names = unique(job["name"] for job in record.requested.get("loads", []))
    return str(label or "+".join(names) or "idle")


def load_name(record: RunRecord) -> str:
    return load_label(record).partition("(")[0]
