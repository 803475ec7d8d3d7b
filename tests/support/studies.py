"""The shipped experiments' cells with planted samples, under the planner's own names."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from jitterlab.plan.planner import plan_experiment
from jitterlab.store.publish import publish_run
from jitterlab.store.run import open_probe_run
from support.runs import PERIOD_NS, probe_records, write_probe_file

REAL_LINK = {"speed": "1000", "driver": "igb"}


def planted(
    folder,
    experiment,
    times_us,
    *,
    repeats=3,
    kind="measured",
    link=REAL_LINK,
    counts=None,
    lost=(),
    skipped=lambda factors, repeat: (),
):
    """``times_us(factors, repeat)`` gives a run's round trips or periods, or None for no run."""
    runs = []
    for cell in plan_experiment(experiment).cells:
        for repeat in range(1, repeats + 1):
            times = times_us(cell.factors, repeat)
            if times is None:
                continue
            name = f"{cell.id}-{repeat}"
            times_ns = (np.asarray(times) * 1000).astype(int)
            absent = {"lost": lost, "skipped": skipped(cell.factors, repeat)}
            run = _run(Path(folder, name), cell.probe.mode, times_ns, absent)
            before = {"kernel": {"preempt_rt": cell.requested["profile"] == "rt"}, "link": link}
            record = replace(
                run.record,
                origin={"kind": kind, "link": "direct"},
                factors=cell.factors,
                cell=cell.id,
                repeat=repeat,
                bench="bench",
                requested=cell.requested,
                proof={role: {"before": before} for role in cell.ends},
                counts=counts or {},
            )
            runs.append(replace(run, record=record, campaign=experiment))
    return runs


def stored(folder, runs):
    """Planted runs as a campaign of their experiment, which asked for no more than they hold."""
    for run in runs:
        asked = run.record.requested
        probe = {k: v for k, v in asked["probe"].items() if k not in ("count", "duration_ns")}
        record = replace(run.record, requested=asked | {"probe": probe})
        publish_run(folder, record, probe_file=run.path)
    plan = {"format_version": 1, "experiment": runs[0].campaign}
    (folder / "campaign.json").write_text(json.dumps(plan))
    return folder


def _run(path, mode, times_ns, absent):
    if mode == "ping":
        records = probe_records(times_ns, **absent)
    else:
        wakeups = np.cumsum([0, *(times_ns - PERIOD_NS)]) if mode == "cycle" else times_ns
        records = probe_records(np.ones(len(wakeups)), wakeup_ns=wakeups)
    return open_probe_run(
        write_probe_file(path, records, mode="ping" if mode == "ping" else "cycle")
    )
