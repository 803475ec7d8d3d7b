"""How the time and memory of importing a table grow with its length."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from _targets import ROUNDS, status, timed

USUAL_ROWS = 1_000_000

# A child's peak starts from its parent's size, so the child reads its own.
_IMPORT = """
import sys, time, pathlib, pandas
from jitterlab.importers.base import Options
from jitterlab.importers.campaign import import_files
started = time.process_time()
(result,) = import_files([pathlib.Path(sys.argv[1])], pathlib.Path(sys.argv[2]), Options())
peak = next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line)
print(time.process_time() - started, peak, result.record.counts["lost"])
"""


def measure(folder: Path, rows: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes for a log at 1 kHz that lacks every thousandth row."""
    path, chance = folder / f"{rows}.csv", np.random.default_rng(1)
    seq = np.delete(np.arange(rows), np.s_[500::1000])
    rtt = chance.integers(20_000, 900_000, len(seq)) / 1000
    table = pa.table({"seq": seq, "time_s": seq / 1000, "rtt_us": rtt})
    csv.write_csv(table, path)
    campaign = Path(tempfile.mkdtemp(dir=folder), "imported")  # One that has the file skips it.
    output = subprocess.check_output([sys.executable, "-c", _IMPORT, path, campaign])
    seconds, peak_kib, lost = map(float, output.split())
    if lost != rows - len(seq):
        sys.exit(f"{lost:.0f} samples count as lost, not {rows - len(seq)}")
    return seconds, peak_kib * 1024 / 1e6


def main() -> int:
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as name:
        pairs = [[measure(Path(name), n * USUAL_ROWS) for n in (1, 10)] for _ in range(ROUNDS)]
    words = []
    for index, (figure, target) in enumerate([("CPU seconds", 12), ("peak resident MB", 1.5)]):
        ratios = [long[index] / usual[index] for usual, long in pairs]
        label = f"{figure}, ten times the rows (the last: {pairs[-1][1][index]:.3g})"
        words.append(timed(label, ratios, target))
    return status(words)


if __name__ == "__main__":
    sys.exit(main())
