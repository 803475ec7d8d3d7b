"""Runs jitterprobe, reads its file without the product's reader, and plays its peers."""

import contextlib
import json
import math
import os
import signal
import socket
import struct
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest
from filelock import FileLock

OK, LATE, LOST, SKIPPED, TRAILER = 1, 2, 3, 4, 255
PATIENCE_S = 60
CLIENT_MAC, SERVER_MAC = "02:00:00:00:00:01", "02:00:00:00:00:02"


class Record(NamedTuple):
    seq: int
    scheduled_ns: int
    sent_ns: int
    received_ns: int
    outcome: int


class StampedRecord(NamedTuple):
    seq: int
    scheduled_ns: int
    sent_ns: int
    received_ns: int
    outcome: int
    packet_seq: int
    tx_stamp_ns: int
    rx_stamp_ns: int


class LogRecord(NamedTuple):
    seq: int
    nonce: int
    rx_stamp_ns: int
    received_ns: int
    sent_ns: int
    tx_stamp_ns: int
    outcome: int


LAYOUTS = {layout._fields: layout for layout in (Record, StampedRecord, LogRecord)}


@dataclass
class SampleFile:
    header: dict
    records: list[Record]
    trailer: dict | None

    def seqs(self, outcome):
        return [record.seq for record in self.records if record.outcome == outcome]


def parse_samples(data):
    magic, version, length = struct.unpack_from("<8sII", data)
    assert (magic, version, length % 8) == (b"JTRPROBE", 1, 0)
    file = SampleFile(json.loads(data[16 : 16 + length]), [], None)
    layout = LAYOUTS[tuple(file.header["columns"])]
    form = struct.Struct(f"<{len(layout._fields)}q")
    for offset in range(16 + length, len(data) - form.size + 1, form.size):
        record = layout(*form.unpack_from(data, offset))
        if record.outcome == TRAILER:
            assert len(data) == offset + form.size + record.seq
            file.trailer = json.loads(data[offset + form.size :])
            break
        assert layout is LogRecord or record.seq == len(file.records)
        file.records.append(record)
    return file


def check_accounts(file, summary):
    """Works the whole summary out again from the records."""
    assert file.trailer == summary
    ok, late, lost, skipped = (len(file.seqs(kind)) for kind in (OK, LATE, LOST, SKIPPED))
    if file.header["settings"]["timestamps"]:
        answered = [record for record in file.records if record.outcome in (OK, LATE)]
        missing = sum(not (record.tx_stamp_ns and record.rx_stamp_ns) for record in answered)
        assert summary["missing_stamps"] == missing
    if file.header["mode"] == "respond":
        assert (summary["received"], summary["replied"]) == (len(file.records), ok)
        return
    counts = {
        "scheduled": len(file.records),
        "sent": len(file.records) - skipped,
        "received": ok + late,
        "lost": lost,
        "late": late,
        "skipped": skipped,
        "missed_deadlines": skipped + lost + late,
    }
    assert {name: summary[name] for name in counts} == counts

    values = []
    for _, scheduled, sent, received, outcome, *_ in file.records:
        assert (sent == 0) == (outcome == SKIPPED)
        assert (received == 0) == (outcome in (SKIPPED, LOST))
        if received:
            assert scheduled <= sent <= received
            missed = received - scheduled > file.header["settings"]["deadline_ns"]
            assert outcome == (LATE if missed else OK)
        if sent and file.header["mode"] == "cycle":
            values.append(sent - scheduled)
        elif received:
            values.append(received - sent)
    _check_figures(sorted(value / 1000 for value in values), summary)


def _check_figures(values, summary):
    if not values:
        assert {value for name, value in summary.items() if name.endswith("_us")} == {None}
        return
    assert (summary["min_us"], summary["max_us"]) == (values[0], values[-1])
    assert summary["mean_us"] == pytest.approx(sum(values) / len(values), abs=0.002)
    for percent in (50, 99):
        exact = values[math.ceil(len(values) * percent / 100) - 1]
        assert summary[f"p{percent}_us"] == pytest.approx(exact, rel=0.01)


def split(ping, log):
    """The parts of each round trip that has all four stamps, by the ping's record."""
    logged = {entry.seq: entry for entry in log.records if entry.nonce == ping.header["nonce"]}
    parts = {}
    for record in ping.records:
        entry = logged.get(record.packet_seq)
        if entry and all(end.tx_stamp_ns and end.rx_stamp_ns for end in (record, entry)):
            turnaround = entry.tx_stamp_ns - entry.rx_stamp_ns
            parts[record] = {
                "wakeup": record.sent_ns - record.scheduled_ns,
                "send_path": record.tx_stamp_ns - record.sent_ns,
                "network": record.rx_stamp_ns - record.tx_stamp_ns - turnaround,
                "turnaround": turnaround,
                "receive_path": record.received_ns - record.rx_stamp_ns,
            }
    return parts


def build(repo, tmp_path_factory, name, *settings, target="jitterprobe"):
    """Makes `target` in responder/build/NAME, once among parallel workers."""
    folder = repo / "responder"
    path = f"build/{name}/{target}"
    with FileLock(tmp_path_factory.getbasetemp().parent / "jitterprobe.lock"):
        subprocess.run(
            ["make", "-s", "-C", folder, f"BUILD=build/{name}", *settings, path], check=True
        )
    return folder / path


def wait_for(condition):
    end = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < end, "gave up waiting"
        time.sleep(0.01)


def ip(prefix, *commands):
    subprocess.run([*prefix, "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


class Process:
    """A running jitterprobe that has finished its set-up, or failed in it (`ready` is None)."""

    def __init__(self, command, output: Path | None):
        self.output = output
        reader, writer = os.pipe()
        self.popen = subprocess.Popen(
            [*map(str, command), "--json", "--ready-fd", str(writer)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[writer],
            text=True,
        )
        os.close(writer)
        with open(reader) as ready:
            self.ready = json.loads(ready.readline() or "null")

    @property
    def port(self):
        return self.ready["port"]

    def records(self):
        return parse_samples(self.output.read_bytes()).records

    def finish(self, status=0):
        """Waits for the end, checks the file against the summary, and returns the summary."""
        stdout, self.stderr = self.popen.communicate(timeout=PATIENCE_S)
        assert "Sanitizer" not in self.stderr, self.stderr
        assert self.popen.returncode == status, self.stderr
        summary = json.loads(stdout)
        assert summary["valid"] == (status == 0) == (summary["error"] is None)
        if self.output and self.ready:
            self.file = parse_samples(self.output.read_bytes())
            check_accounts(self.file, summary)
        return summary

    def stop(self, number=signal.SIGTERM):
        self.popen.send_signal(number)
        return self.finish()

    def state(self):
        return Path(f"/proc/{self.popen.pid}/stat").read_text().rpartition(")")[2].split()[0]

    def freeze(self, seconds):
        self.popen.send_signal(signal.SIGSTOP)
        wait_for(lambda: self.state() == "T")
        time.sleep(seconds)
        self.popen.send_signal(signal.SIGCONT)


def request(seq=0, size=64, nonce=1):
    return struct.pack("<4sBxHQq", b"JTRP", 1, size, nonce, seq).ljust(size, b"\0")


def seq_of(packet):
    return struct.unpack_from("<q", packet, 16)[0]


def read_exactly(connection, size):
    """Shorter only at the end of the stream."""
    data = b""
    while len(data) < size and (piece := connection.recv(size - len(data))):
        data += piece
    return data


class Echo:
    """A server on the loopback address that hands `script(echo, packet)` each request."""

    def __init__(self, transport, script, size=64):
        self.transport, self.script, self.size = transport, script, size
        self.seqs = []
        kind = socket.SOCK_STREAM if transport == "tcp" else socket.SOCK_DGRAM
        self.socket = socket.socket(socket.AF_INET, kind)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(PATIENCE_S)
        if transport == "tcp":
            self.socket.listen()
        port = self.socket.getsockname()[1]
        self.flags = f"--transport {transport} --peer 127.0.0.1 --port {port} --size {size}"
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self):
        with contextlib.suppress(OSError):
            for packet in self._stream() if self.transport == "tcp" else self._datagrams():
                self.seqs.append(seq_of(packet))
                self.script(self, packet)

    def _datagrams(self):
        while True:
            packet, self.client = self.socket.recvfrom(65536)
            if not packet:
                return
            yield packet

    def _stream(self):
        self.connection, _ = self.socket.accept()
        with self.connection:
            self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while len(packet := read_exactly(self.connection, self.size)) == self.size:
                yield packet

    def send(self, packet, after_s=0):
        if after_s:
            threading.Timer(after_s, self.send, [packet]).start()
        elif self.transport == "tcp":
            self.connection.sendall(packet)
        else:
            self.socket.sendto(packet, self.client)

    def close(self):
        with contextlib.suppress(OSError):
            if self.transport == "tcp":
                self.socket.shutdown(socket.SHUT_RDWR)
            else:
                self.socket.sendto(b"", self.socket.getsockname())
        self._thread.join(PATIENCE_S)
        self.socket.close()
