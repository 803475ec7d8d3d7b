"""What ``jitterlab watch`` costs a loop, and whether its memory grows. It runs in a guest."""

from __future__ import annotations

import importlib
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from _targets import ROUNDS, counted, status, timed

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
watching, written = (importlib.import_module(f"support.{name}") for name in ("watching", "cycles"))

PERIOD_US, ROUND_S, FEW_CYCLES = 10_000, 3, 1000
OURS = "$(grep -l jitterlab-watch /proc/[0-9]*/comm | cut -d/ -f3)"


class Cost(NamedTuple):
    """CPU time for one cycle, in microseconds."""

    loop: float
    observer: float


def cost(guest: Any, pid: int) -> Cost:
    read = f"for p in {pid} {OURS}; do cat /proc/$p/schedstat; done"
    lines = guest.ssh(f"{read}; sleep {ROUND_S}; {read}").splitlines()
    times_us = [int(line.split()[0]) / 1000 for line in lines]
    half, cycles = len(lines) // 2, ROUND_S * 1e6 / PERIOD_US
    grown = [after - before for before, after in zip(times_us[:half], times_us[half:], strict=True)]
    return Cost(grown[0] / cycles, sum(grown[1:]) / cycles)


def memory_kb(guest: Any, cycles: int) -> int:
    """Of our two processes, without the files that they map, once they have written so many."""
    samples = Path("/var/tmp/data/watching/c/0")
    while int(guest.ssh(f"du -sb {samples}").split()[0]) < 4096 + 40 * cycles:
        time.sleep(1)
    lines = guest.ssh(f"for p in {OURS}; do grep RssAnon /proc/$p/status; done").splitlines()
    return sum(int(line.split()[1]) for line in lines)


@contextmanager
def watched(guest: Any, pid: int) -> Iterator[None]:
    command = watching.command(f"--pid {pid} --duration 10m --threshold 1s")
    ours = guest.ssh(f"rm -rf /var/tmp/data /var/tmp/out; {command} >/var/tmp/out 2>&1 & echo $!")
    guest.ssh("timeout 120 sh -c 'until grep -qs ^Watching /var/tmp/out; do sleep 1; done'")
    yield
    guest.ssh(f"kill -KILL {ours.strip()}; until [ ! -e /run/jitterlab-watch ]; do sleep 1; done")


def replay_us(cycles: int) -> float:
    """This machine's CPU time to observe and store a loop whose events are in a file."""
    program = written.Program()
    done_us = program.sleeps(range(1000, 1000 * cycles + 1, 1000))
    with tempfile.TemporaryDirectory() as name:
        began_ns = time.process_time_ns()
        written.observe(Path(name), program.waits_on(done_us), done_us + 400)
        return (time.process_time_ns() - began_ns) / 1000


def replayed() -> str:
    few, many = 10 * FEW_CYCLES, 60 * FEW_CYCLES
    replay_us(few)
    costs = [(replay_us(many) - replay_us(few)) / (many - few) for _ in range(ROUNDS)]
    return timed("without the emulator, the observer's own code for a cycle, in us", costs, None)


def main() -> int:
    with tempfile.TemporaryDirectory() as name, watching.watching_lab(Path(name)) as lab:
        guest = lab["client"]
        pid = int(guest.ssh(f"planted nanosleep {PERIOD_US} 1200 >/dev/null 2>&1 & echo $!"))
        pairs = []
        for _ in range(ROUNDS):
            alone = cost(guest, pid)
            with watched(guest, pid):
                pairs.append((cost(guest, pid), alone))
        with watched(guest, pid):
            few, many = memory_kb(guest, FEW_CYCLES), memory_kb(guest, 10 * FEW_CYCLES)
    empty_us = statistics.median(alone.loop for _, alone in pairs)
    print(f"In the emulator, an empty cycle takes {empty_us:.0f} us of CPU. Over that:")
    return status(
        [
            timed("the same cycle, watched", [own.loop / alone.loop for own, alone in pairs], None),
            timed("the observer's time", [own.observer / alone.loop for own, alone in pairs], None),
            replayed(),
            counted(f"memory after ten times the cycles ({many} / {few} kB)", many / few, 1.1),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
