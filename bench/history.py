"""How the time of ``jitterlab trend`` grows with the nights."""

from __future__ import annotations

import datetime
import importlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from _targets import ROUNDS, status, timed

MONTH, YEAR = 30, 365
SLOTS = 300_000


def write_nights(folder: Path) -> None:
    """Generated round trips, in one cell. The month links to the year's first nights."""
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
    runs = importlib.import_module("support.runs")
    runs.Campaign.SLOTS = SLOTS
    (folder / "month").mkdir()
    for day in range(YEAR):
        night = runs.Campaign(folder / "year" / f"n{day}", ["idle"], repeats=1).fill().folder
        plan = json.loads((night / "campaign.json").read_text())
        plan["created"] = f"{datetime.date(2026, 1, 1) + datetime.timedelta(day)}T02:00:00Z"
        (night / "campaign.json").write_text(json.dumps(plan))
        if day < MONTH:
            (folder / "month" / night.name).symlink_to(night)


def seconds(folder: Path) -> float:
    began = time.monotonic()
    argv = ["jitterlab", "trend", str(folder), "--out", f"{folder}.html"]
    subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - began


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        write_nights(Path(name))
        pairs = [(seconds(Path(name, "year")), seconds(Path(name, "month"))) for _ in range(ROUNDS)]
    label = "a year / a month (the last: {:.1f} / {:.1f} s)".format(*pairs[-1])
    return status([timed(label, [year / month for year, month in pairs], 10)])


if __name__ == "__main__":
    sys.exit(main())
