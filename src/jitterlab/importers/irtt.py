"""``irtt client -o FILE``."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitterlab.importers.base import Imported, Options, count_of, nanoseconds
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Chunk, Outcome, Samples

NAME = "irtt"
MEASUREMENT = r'"round_trips":'


def recognises(text: Transcript) -> bool:
    return text.is_json and ('"irtt"' in text.head or '"round_trips"' in text.head)


def read(text: Transcript, options: Options) -> Imported:
    document = text.json(object_hook=_shrink)
    stats, trips = document["stats"], document["round_trips"] or []
    if len(trips) != stats["packets_sent"]:
        raise text.truncated(f"it has {len(trips)} round trips of {stats['packets_sent']}")
    if not trips:
        raise text.error("irtt sent no packet")
    seq, sent, rtt, outcome = np.array(trips, np.int64).T
    counts = {
        "sent": len(trips),
        "lost": int((outcome == Outcome.LOST).sum()),
        "duplicates": count_of(stats["duplicates"]),
        "skipped": count_of(stats["timer_misses"]),
    }
    answered = len(trips) - counts["lost"]
    if answered != stats["packets_received"] or rtt.max() < stats["rtt"]["max"]:
        raise text.truncated("its round trips do not bear out its statistics")
    imported = Imported(NAME, "rtt", Samples([Chunk(rtt, sent, seq, outcome=outcome)]), counts)
    parameters = document["config"]["params"]
    imported.settings["period_ns"] = count_of(parameters["interval"])
    imported.settings["size"] = count_of(parameters["length"])
    if parameters.get("stamp_at") == "both":
        imported.notes.append("irtt leaves the server's processing time out of a round trip.")
    return imported


def _shrink(item: dict[str, Any]) -> Any:
    """Keep four numbers of each round trip: its parsed JSON takes kilobytes."""
    if "seqno" not in item:
        return item
    sent = count_of(item["timestamps"]["client"]["send"]["monotonic"])
    if item["lost"] not in ("false", False):  # Or "true", "true_up", "true_down".
        return count_of(item["seqno"]), sent, 0, Outcome.LOST
    return count_of(item["seqno"]), sent, nanoseconds(item["delay"]["rtt"], "ns"), Outcome.OK
