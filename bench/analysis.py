"""Bytes per measured sample, the speed of an exact summary, and its memory on a long run."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

import jitterlab
from _targets import ROUNDS, counted, status, timed
from jitterlab.resources import collection_root
from jitterlab.store.publish import publish_run
from jitterlab.store.record import RunRecord
from jitterlab.store.recordfile import open_record_file

MEASURED = 20_000
THREE_HOURS = 10_800_000  # at 1 kHz
PERIOD_NS = 1_000_000
_BLOCK = 600_000

# A child's peak starts from its parent's size, so the child reads its own.
_SUMMARISE = """
import sys, jitterlab
count = jitterlab.summary(sys.argv[1])["count"][0]
print(count, next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""


def measure(folder: Path) -> Path:
    """Real round trips at 1 kHz over loopback."""
    source = collection_root() / "responder"
    subprocess.run(["make", "-s", "-C", source, f"BUILD={folder / 'build'}"], check=True)
    probe, output = str(folder / "build/jitterprobe"), folder / "measured.bin"
    respond = "respond --bind 127.0.0.1 --port 0 --duration 5m --ready-fd 2"
    with subprocess.Popen(
        [probe, *respond.split()], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as responder:
        try:
            port = json.loads(next(iter(responder.stderr or ())))["port"]
            ping = f"ping --peer 127.0.0.1 --port {port} --period 1ms --count {MEASURED} --json"
            subprocess.run(
                [probe, *ping.split(), "--output", output], check=True, capture_output=True
            )
        finally:
            responder.terminate()
    return output


def lengthened(measured: Path, slots: int) -> Iterator[NDArray[np.int64]]:
    """Probe records drawn from the measured ones, with noise so that values do not repeat."""
    source = open_record_file(measured)
    content = measured.read_bytes()[source.start : source.end]
    real = np.frombuffer(content, "<i8").reshape(-1, len(source.header["columns"]))
    rng = np.random.default_rng(1)
    for first in range(0, slots, _BLOCK):
        _, due, sent, received, outcome = real[rng.integers(0, len(real), _BLOCK), :5].T
        seq = np.arange(first, first + _BLOCK)
        shift = real[0, 1] + seq * PERIOD_NS - due
        noise = rng.integers(0, 1000, (2, _BLOCK)).cumsum(axis=0)
        times = [
            np.where(t, t + shift + n, 0) for t, n in zip((sent, received), noise, strict=True)
        ]
        yield np.column_stack([seq, due + shift, *times, outcome])


def publish_long(folder: Path, measured: Path, slots: int) -> Path:
    long_file = folder / "long.bin"
    with long_file.open("wb") as file:
        file.write(measured.read_bytes()[: open_record_file(measured).start])
        for records in lengthened(measured, slots):
            file.write(records.tobytes())
    run = publish_run(folder / "runs", RunRecord(str(slots), metric="rtt"), probe_file=long_file)
    long_file.unlink()
    return run


def write_csv(path: Path, measured: Path, slots: int) -> None:
    """The same samples, as the probe records them."""
    names = open_record_file(measured).header["columns"][:5]
    with csv.CSVWriter(path, pa.schema([(name, pa.int64()) for name in names])) as writer:
        for records in lengthened(measured, slots):
            writer.write(pa.table(dict(zip(names, records.T, strict=True))))


def describe_csv(path: Path) -> Any:
    frame = pd.read_csv(path)
    rtt = (frame["received_ns"] - frame["sent_ns"])[frame["received_ns"] > 0]
    return rtt.describe(percentiles=[0.5, 0.99, 0.999])


def seconds(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def size(folder: Path, measured: Path) -> str:
    run = publish_run(folder / "runs", RunRecord("measured", metric="rtt"), probe_file=measured)
    stored = sum(path.stat().st_size for path in run.iterdir())
    count = jitterlab.summary(run)["count"][0]
    return counted(f"bytes per measured round trip ({count:,} samples)", stored / count, 8)


def speed(folder: Path, measured: Path) -> str:
    run, text = publish_long(folder, measured, THREE_HOURS), folder / "samples.csv"
    write_csv(text, measured, THREE_HOURS)
    ratios = []
    for _ in range(1 + ROUNDS):
        ours, found = seconds(lambda: jitterlab.summary(run).iloc[0])
        theirs, expected = seconds(lambda: describe_csv(text))
        ratios.append(ours / theirs)
    text.unlink()
    if (found["count"], found["max_us"]) != (expected["count"], expected["max"] / 1000):
        sys.exit(f"the summaries differ:\n{found}\n{expected}")
    label = f"summary / read_csv and describe (the last: {ours:.2f} / {theirs:.2f} s)"
    return timed(label, ratios[1:], 0.2)  # The first has paid for the imports.


def memory(folder: Path, measured: Path) -> str:
    run = publish_long(folder, measured, 10 * THREE_HOURS)
    count, peak_kib = map(
        int, subprocess.check_output([sys.executable, "-c", _SUMMARISE, run]).split()
    )
    return counted(f"peak resident GB ({count:,} samples)", peak_kib * 1024 / 1e9, 1)


def main() -> int:
    # The long run needs 5 GB for a minute, and /tmp is often in memory.
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as name:
        folder = Path(name)
        measured = measure(folder)
        return status([part(folder, measured) for part in (size, speed, memory)])


if __name__ == "__main__":
    sys.exit(main())
