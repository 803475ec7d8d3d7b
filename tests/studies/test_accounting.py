"""The studies on cells with kernel accounting, whose figures are planted."""

import hashlib
import json
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from jitterlab.studies.claims import FAILS, HOLDS, UNTESTABLE
from jitterlab.studies.reproduction import Reproduction
from support.studies import planted


def study_of(name, runs, lab):
    return Reproduction(import_module(f"jitterlab.studies.{name}").STUDY, runs, lab)


def row(task, count, mean_us, name="NET_RX"):
    mean_ns = mean_us * 1000
    times = {"sum_ns": count * mean_ns, "min_ns": mean_ns // 2, "max_ns": mean_ns * 3}
    return {"cpu": 1, "name": name, "task": task, "count": count, **times}


def accounted(folder, experiment, rows_of, **options):
    """``rows_of(factors, repeat)`` fills both of the server's softirq tables."""
    runs = []
    for run in planted(folder, experiment, lambda *_: np.full(100, 900), **options):
        rows = rows_of(run.record.factors, run.record.repeat)
        text = json.dumps({"tables": {"softirq_raise": rows, "softirq_run": rows}})
        (path := run.path.with_suffix(".run")).mkdir()
        name = "accounting-server.accounting.json"
        (path / name).write_text(text)
        digest = hashlib.sha256(text.encode()).hexdigest()
        files = [{"path": name, "kind": "accounting", "sha256": digest}]
        runs.append(replace(run, path=path, record=replace(run.record, files=files)))
    return runs


@pytest.mark.parametrize(
    ("deferred", "kind", "verdict"),
    [(900, "measured", HOLDS), (10, "measured", FAILS), (900, "emulated", UNTESTABLE)],
)
def test_the_ksoftirqd_claim(tmp_path, deferred, kind, verdict):
    def rows(factors, repeat):
        count = deferred + repeat if factors["load"] == "rx-overload" else 1
        return [
            row("irq/30", 100, 5),
            row("ksoftirqd/1", count, 5),
            row("ksoftirqd/1", 9999, 5, "RCU"),
        ]

    runs = accounted(tmp_path, "gutierrez2018-accounting", rows, kind=kind)
    study = study_of("gutierrez2018", runs, tmp_path)
    found = {judgement.claim.name: judgement.verdict for judgement in study.on_measured}
    assert found["overload-ksoftirqd"] == verdict
    table = study.table("ksoftirqd").frame
    shares = table[table["load"] == "rx-overload"]["ksoftirqd (%)"].tolist()
    assert shares == pytest.approx([100 * (deferred + 2) / (deferred + 102)] * 4)


def test_onarheims_softirq_figures(tmp_path):
    def rows(factors, _repeat):
        scale = 10 if factors["server.load"] == "h4" else 1
        return [row("irq/30", 30, 2 * scale), row("irq/31", 10, 6 * scale), row("x", 5, 99, "RCU")]

    study = study_of("onarheim2024", accounted(tmp_path, "onarheim2024-accounting", rows), tmp_path)
    for name in ("figure-4.19", "figure-4.20", "figure-A.3", "figure-A.4"):
        figure = study.draw(name)
        heights = [[bar.get_height() for bar in ax.patches] for ax in figure.axes]
        assert heights == [[1, 10], [3, 30], [18, 180]]
        assert "traced" in figure.get_suptitle()


def test_traced_timing_never_stands_in_for_untraced(tmp_path):
    traced = accounted(tmp_path, "gutierrez2018-accounting", lambda *_: [row("irq/30", 1, 1)])
    plain = planted(
        tmp_path, "gutierrez2018", lambda f, _: np.full(100, 50) if f["load"] == "idle" else None
    )
    measured = study_of("gutierrez2018", traced + plain, tmp_path).data.measured
    assert {group.pooled.max_ns for group in measured.select()} == {50_000}
    assert len(measured.accounted()) == 12
    assert not measured.left_out
