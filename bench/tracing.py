"""What tracing adds to a round trip. Tracing is host-wide, so this measures between two guests."""

from __future__ import annotations

import importlib
import statistics
import sys
import tempfile
from pathlib import Path

import jitterlab

KINDS = {
    "none": None,
    "spike capture": {"spikes": 10, "threshold": "100ms"},
    "accounting": {"accounting": True},
}
EXPERIMENT = {
    "probe": {"cpu": 1, "priority": 80, "size": 500, "period": "10ms"},
    "duration": "4s",
    "repeats": 5,
    "matrix": {"trace": list(KINDS.values())},
}


def main() -> int:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
    guests, tracing = map(importlib.import_module, ("support.guests", "support.tracing"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        binary = tracing.build_static_probe(folder / "probe")
        with guests.running_lab(folder, ("client", "server")) as lab:
            runs = jitterlab.summary(tracing.measure(lab, folder, EXPERIMENT, binary))
    if set(runs["status"]) != {"valid"}:
        print(f"MISSED: not every run was valid:\n{runs['reasons']}")
        return 1
    kind = runs["trace"].map(
        lambda label: next(
            (k for k, v in KINDS.items() if v and next(iter(v)) in str(label)), "none"
        )
    )
    medians = runs.assign(kind=kind).pivot(index="repeat", columns="kind", values="p50_us")
    print(f"untraced: median round trip {medians['none'].median():.0f} us, emulated")
    for traced in list(KINDS)[1:]:
        ratios = list(medians[traced] / medians["none"])
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"{traced} / untraced: {statistics.median(ratios):.2f} ({spread})")
    return 0


if __name__ == "__main__":
    sys.exit(main())
