"""Runs with planted samples, in temporary folders."""

import json
import struct
import zlib

import numpy as np
from click.testing import CliRunner

from jitterlab.cli import main
from jitterlab.store.measurements import Chunk, Outcome, Samples
from jitterlab.store.publish import publish_run
from jitterlab.store.record import RunRecord

COLUMNS = ["seq", "scheduled_ns", "sent_ns", "received_ns", "outcome"]
LOG_COLUMNS = ["seq", "nonce", "rx_stamp_ns", "received_ns", "sent_ns", "tx_stamp_ns", "outcome"]
PERIOD_NS = 1_000_000


def probe_records(rtt_ns, *, wakeup_ns=5_000, lost=(), skipped=()):
    """Records as the probe writes them, at a period and deadline of 1 ms."""
    seq = np.arange(len(rtt_ns))
    scheduled = 7_000_000_000_000 + seq * PERIOD_NS
    sent = scheduled + wakeup_ns
    received = sent + np.asarray(rtt_ns, np.int64)
    outcome = np.where(received - scheduled > PERIOD_NS, Outcome.LATE, Outcome.OK)
    outcome[list(lost)], outcome[list(skipped)] = Outcome.LOST, Outcome.SKIPPED
    received[outcome >= Outcome.LOST] = 0
    sent[outcome == Outcome.SKIPPED] = 0
    return np.column_stack([seq, scheduled, sent, received, outcome]).astype("<i8")


def write_probe_file(
    path, records, *, mode="ping", columns=COLUMNS, trailer=True, version=1, **more
):
    settings = {"period_ns": PERIOD_NS, "deadline_ns": PERIOD_NS}
    header = json.dumps({"mode": mode, "columns": columns, "settings": settings, **more}).encode()
    header += b" " * (-len(header) % 8)
    with open(path, "wb") as file:
        file.write(b"JTRPROBE" + struct.pack("<II", version, len(header)) + header)
        file.write(records.tobytes())
        if trailer:
            text = json.dumps({"valid": True} if trailer is True else trailer).encode()
            mark = [{"seq": len(text), "outcome": 255}.get(name, 0) for name in columns]
            file.write(np.array(mark, "<i8").tobytes() + text)
    return path


def stamped_records(send, network, turnaround, receive, *, nonce=7, warmup=100, **absent):
    """A probe's records and its responder's, whose clock is hours away. Times are arrays in ns."""
    slots = probe_records(send + network + turnaround + receive, **absent)
    seq, _, sent, received, outcome = slots.T
    left = np.where(outcome == Outcome.SKIPPED, 0, sent + send)
    arrived = np.where(outcome >= Outcome.LOST, 0, received - receive)
    heard = 99_000_000_000_000 + seq * PERIOD_NS
    times = [heard, heard + 10, heard + turnaround - 10, heard + turnaround]
    log = np.column_stack([seq + warmup, np.full(len(seq), nonce), *times, np.ones_like(seq)])
    return np.column_stack([slots, seq + warmup, left, arrived]), log[outcome != Outcome.SKIPPED]


def write_stamped_files(folder, slots, log, *, nonce=7, timestamps="software", **log_options):
    folder.mkdir(parents=True, exist_ok=True)
    columns = [*COLUMNS, "packet_seq", "tx_stamp_ns", "rx_stamp_ns"]
    log_options |= {
        "mode": "respond",
        "columns": LOG_COLUMNS,
        "settings": {"timestamps": timestamps},
    }
    return (
        write_probe_file(folder / "ping.bin", slots, columns=columns, nonce=nonce),
        write_probe_file(folder / "respond.bin", log, **log_options),
    )


def measured(campaign, name, rtt_ns, *, lost=(), skipped=(), wakeup_ns=5_000, **fields):
    """Publish a run the way the experiment playbook does."""
    campaign.parent.mkdir(parents=True, exist_ok=True)
    records = probe_records(rtt_ns, wakeup_ns=wakeup_ns, lost=lost, skipped=skipped)
    source = write_probe_file(campaign.parent / "probe.tmp", records)
    probe = {"mode": "ping", "period_ns": PERIOD_NS, "deadline_ns": PERIOD_NS}
    fields["requested"] = {"probe": probe, **fields.get("requested", {})}
    fields.setdefault("origin", {"kind": "measured", "tool": "jitterprobe"})
    attachments = fields.pop("attachments", None)
    record = RunRecord(name, metric="rtt", **fields)
    folder = publish_run(campaign, record, probe_file=source, attachments=attachments)
    source.unlink()
    return folder


def imported(campaign, name, data, **fields):
    """Publish an imported run. ``data`` is any form of measurements, or plain values."""
    if isinstance(data, list | np.ndarray):
        data = Samples([Chunk(data)])
    record = RunRecord(name, origin={"kind": "imported", "tool": "test"}, **fields)
    return publish_run(campaign, record, data=data)


def latencies(seed, count, median_ns=50_000, spread=0.3):
    return np.random.default_rng(seed).lognormal(np.log(median_ns), spread, count).astype(np.int64)


def skipped(campaign, name, reason, **fields):
    return publish_run(campaign, RunRecord(name, "skipped", [reason], metric="rtt", **fields))


def cli(*arguments, code=0):
    """Run a jitterlab command in this process, and require its exit code."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def proof_of(host="client", release="6.1.0-rt", cmdline="root=/dev/sda1 quiet", cpu="Atom"):
    """What a host shows of itself, by role."""
    seen = {"kernel": {"release": release, "version": "#1"}, "cmdline": cmdline, "settings": []}
    seen["link"] = {"carrier_changes": "2"}
    machine = {"cpu_model": cpu, "cpu_count": 4, "virtual": False, "emulated": False}
    return {"client": {"host": host, "machine": machine, "before": seen, "after": dict(seen)}}


class Campaign:
    """A campaign with its plan, stored as the playbook would. Two clean repeats pass."""

    SLOTS = 2000
    AXIS = "load"

    def __init__(self, folder, cells=("idle", "busy"), repeats=2, benches=("one",), sharing="each"):
        self.folder, self.cells, self.repeats, self.benches = folder, cells, repeats, benches
        probe = {"mode": "ping", "period_ns": PERIOD_NS, "deadline_ns": PERIOD_NS}
        self.requested = {"probe": probe | {"count": self.SLOTS}}
        self.requirement = {"deadline_ns": PERIOD_NS, "max_miss_rate": 1e-3}
        plan = {"format_version": 1, "name": folder.name, "bench_names": benches}
        plan |= {"repeats": repeats, "benches": sharing, "requirement": self.requirement}
        plan["cells"] = [
            {"cell": cell, "factors": {self.AXIS: cell}, "requested": self.requested}
            for cell in cells
        ]
        folder.mkdir(parents=True)
        (folder / "campaign.json").write_text(json.dumps(plan))

    def add(self, cell, repeat, bench="one", name=None, **fields):
        name = name or f"{cell}-{repeat}-{bench}"
        rtt = latencies(zlib.crc32(f"{self.folder.name}/{name}".encode()), self.SLOTS)
        lost, stalled = len(fields.get("lost", ())), len(fields.get("skipped", ()))
        counts = {"scheduled": self.SLOTS, "lost": lost, "skipped": stalled}
        fields = {
            "factors": {self.AXIS: cell},
            "requested": self.requested | {"requirement": self.requirement},
            "origin": {"kind": "measured", "tool": "jitterprobe", "jitterlab": "0.1.0"},
            "proof": proof_of(bench),
            "counts": counts | {"missed_deadlines": lost + stalled},
            **fields,
        }
        return measured(self.folder, name, rtt, cell=cell, repeat=repeat, bench=bench, **fields)

    def spoil(self, cell, repeat, reason="client: the link went down", code="link", **fields):
        """An invalid attempt. Without a ``code`` it is a record of the first release."""
        fields = {
            "name": f"spoilt-{cell}-{repeat}",
            "reason_codes": [code] if code else [],
            **fields,
        }
        return self.add(cell, repeat, status="invalid", reasons=reason.split("; "), **fields)

    def fill(self):
        for bench in self.benches:
            for cell in self.cells:
                for repeat in range(1, self.repeats + 1):
                    if not (self.folder / f"{cell}-{repeat}-{bench}").exists():
                        self.add(cell, repeat, bench)
        return self


def edit_record(folder, change):
    """Let ``change`` alter a stored run.json, as a person with an editor would."""
    record = json.loads((folder / "run.json").read_text())
    change(record)
    (folder / "run.json").write_text(json.dumps(record))
