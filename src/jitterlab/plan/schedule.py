"""In which order, and on which bench, the runs of a plan take place."""

from __future__ import annotations

import random
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jitterlab.common.messages.tuning import Settings
from jitterlab.plan.benches import Bench
from jitterlab.plan.cells import Cell, End, digest
from jitterlab.plan.planner import Plan, needs_provisioning
from jitterlab.plan.profiles import host_wide, needs_reboot
from jitterlab.plan.tasks import bench_obstacles

CELL_OVERHEAD_S = 0.2
"""Added to each run in the expected time."""


class Slot(NamedTuple):
    """A cell and a repeat: what one valid run fills."""

    cell: Cell
    repeat: int

    @property
    def key(self) -> tuple[str, int]:
        return self.cell.id, self.repeat


@dataclass
class Stage:
    """Slots that need the hosts provisioned alike."""

    settings: dict[str, Settings]
    """By role: the profile's host-wide settings, with the cells' own boot settings."""
    profiles: dict[str, str]
    slots: list[Slot] = field(default_factory=list)


def stages_of(plan: Plan, seed: int) -> list[Stage]:
    """Shuffle cells and repeats, then group them to provision each profile and boot once."""
    repeats = range(1, plan.experiment.repeats + 1)
    slots = [Slot(cell, n) for cell in sorted(plan.cells, key=lambda c: c.id) for n in repeats]
    random.Random(seed).shuffle(slots)
    stages: dict[str, Stage] = {}
    stage_of: dict[str, Stage] = {}
    for slot in slots:
        if slot.cell.id not in stage_of:
            ends = slot.cell.ends
            settings = {role: base for role, end in ends.items() if (base := _provisioned(end))}
            profiles = {role: end.profile.name for role, end in ends.items() if end.profile}
            stage_of[slot.cell.id] = stages.setdefault(digest(settings), Stage(settings, profiles))
        stage_of[slot.cell.id].slots.append(slot)
    boots: dict[str, list[Stage]] = {}
    for stage in stages.values():
        client = stage.settings.get("client", {})
        boot = digest({name: value for name, value in client.items() if needs_reboot(name)})
        boots.setdefault(boot, []).append(stage)
    return [stage for same_boot in boots.values() for stage in same_boot]


def _provisioned(end: End) -> Settings:
    profile = host_wide(end.profile.settings) if end.profile else {}
    live = {name: value for name, value in profile.items() if not needs_provisioning(name)}
    return live | {k: v for k, v in host_wide(end.settings).items() if needs_provisioning(k)}


def assign(
    slots: Sequence[Slot],
    benches: Mapping[str, Bench],
    filled: Collection[tuple[str, int, str]],
    shared: bool,
) -> dict[str, list[Slot]]:
    """Give each bench some of the slots that ``filled`` (cell, repeat, bench) leaves open."""
    if not shared:
        return {b: [slot for slot in slots if (*slot.key, b) not in filled] for b in benches}
    anywhere = {(cell, repeat) for cell, repeat, _ in filled}
    given: dict[str, list[Slot]] = {bench: [] for bench in benches}
    busy = dict.fromkeys(benches, 0.0)
    for slot in slots:
        if busy and slot.key not in anywhere:
            able = [name for name in benches if not bench_obstacles(slot.cell, benches[name])]
            bench = min(able or busy, key=busy.__getitem__)
            given[bench].append(slot)
            busy[bench] += expected_seconds([slot])
    return given


def expected_seconds(slots: Iterable[Slot]) -> float:
    return sum(slot.cell.expected_s + CELL_OVERHEAD_S for slot in slots)
