"""The spikes of a campaign, and their causes in order of the delay that each took."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jitterlab.analysis.cells import group, marks_of, unique
from jitterlab.errors import InputError
from jitterlab.spikes.causes import CAUSES, settings_against
from jitterlab.spikes.spike import Contribution, Spike, spikes_of
from jitterlab.store.run import Run


def capturing(runs: Sequence[Run]) -> list[Run]:
    """The runs that measured under spike capture."""
    return [run for run in runs if run.record.requested.get("trace", {}).get("spikes") and run.form]


def find_spikes(runs: Sequence[Run]) -> list[Spike]:
    """The worst first."""
    if not capturing(runs):
        raise InputError(
            "none of these runs captured spikes; measure with `trace: {spikes: 10}` in the "
            "experiment (docs/tracing.md)"
        )
    spikes = [spike for run in capturing(runs) for spike in spikes_of(run)]
    return sorted(spikes, key=lambda spike: -spike.delay_ns)


def spikes_seen(runs: Sequence[Run]) -> int:
    """How many spikes the runs had, kept or not."""
    counts = (run.record.proof.get("client", {}).get("trace", {}) for run in capturing(runs))
    return sum(count.get("spikes", 0) for count in counts)


def events_lacking(runs: Sequence[Run]) -> list[str]:
    traces = (proof.get("trace", {}) for run in runs for proof in run.record.proof.values())
    return unique(name for trace in traces for name in trace.get("lacking", []))


def spike_row(spike: Spike) -> dict[str, Any]:
    """The spike's main cause, and under ``parts`` all of them."""
    record = spike.run.record
    return {
        "campaign": spike.run.campaign,
        "run": record.run,
        "status": record.status,
        "marks": marks_of(spike.run),
        "seq": spike.seq,
        "delay_us": spike.delay_ns / 1000,
        **_contribution_row(spike, spike.main),
        "stack": spike.stack,
        "parts": [_contribution_row(spike, item) for item in spike.contributions],
        "factors": record.factors,
    }


def cause_rows(spikes: Sequence[Spike]) -> list[dict[str, Any]]:
    """A row for each host, cause and culprit, over all the spikes' delay."""
    contributions = [(spike, item) for spike in spikes for item in spike.contributions]
    total_ns = sum(spike.delay_ns for spike in spikes)
    rows = []
    for (host, cause, culprit), own in group(
        contributions, lambda pair: (pair[0].host(pair[1].role), pair[1].cause, pair[1].culprit)
    ).items():
        length_ns = sum(item.length_ns for _, item in own)
        watched = all(spike.captures["client"].loop for spike, _ in own)
        rows.append(
            {
                "host": host,
                "cpus": sorted(unique(item.cpu for _, item in own if item.cpu is not None)),
                "cause": cause,
                "culprit": culprit or None,
                "spikes": sum(item == spike.main for spike, item in own),
                "time_us": length_ns / 1000,
                "share": length_ns / total_ns,
                "settings": list(settings_against(cause, culprit, watched)),
                "remedy": CAUSES[cause].remedy or None,
            }
        )
    return sorted(rows, key=lambda row: -row["time_us"])


def _contribution_row(spike: Spike, item: Contribution) -> dict[str, Any]:
    return {
        "host": spike.host(item.role),
        "role": item.role,
        "cpu": item.cpu,
        "cause": item.cause,
        "culprit": item.culprit or None,
        "share": item.length_ns / spike.delay_ns,
    }
