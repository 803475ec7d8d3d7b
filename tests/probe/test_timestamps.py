"""Kernel timestamps at both ends, the responder's log, and the parts of a round trip."""

import socket
import statistics
import subprocess
from itertools import pairwise

import pytest

from support.probe import LOST, OK, SERVER_MAC, SKIPPED, request, split

LOCKSTEP = "--period 0 --timeout 30s"
STAMPS = "--timestamps software"
RAW = "--transport raw --interface eth0"
PLANTED_NS = 20_000_000
CLOCK_ERROR_NS = 1000


def in_order(*times):
    return all(times) and all(a <= b + CLOCK_ERROR_NS for a, b in pairwise(times))


def check_planted(ping, responder, count):
    """The responder's work shows in the turnaround, and in no other part."""
    assert ping.finish()["missing_stamps"] == responder.stop()["missing_stamps"] == 0
    parts = split(ping.file, responder.file)
    assert len(parts) == count
    for record, own in parts.items():
        assert sum(own.values()) == record.received_ns - record.scheduled_ns
        assert min(own.values()) >= -CLOCK_ERROR_NS
        assert own["turnaround"] >= PLANTED_NS
    for name in ("wakeup", "send_path", "network", "receive_path"):
        assert statistics.median(own[name] for own in parts.values()) < PLANTED_NS / 2, name
    for entry in responder.file.records:
        assert in_order(entry.rx_stamp_ns, entry.received_ns, entry.sent_ns, entry.tx_stamp_ns)


@pytest.mark.parametrize(
    ("transport", "bind", "peer"),
    [("udp", "0.0.0.0", "127.0.0.2"), ("udp", "::1", "::1"), ("tcp", "127.0.0.1", "127.0.0.1")],
)
def test_a_delay_in_the_responder_is_turnaround(start, transport, bind, peer):
    both = f"--transport {transport} {STAMPS}"
    responder = start(f"respond {both} --bind {bind} --port 0 --work 20ms", log=True)
    flags = f"--peer {peer} --port {responder.port} {LOCKSTEP} --warmup 1ms --count 9"
    ping = start(f"ping {both} {flags}")
    check_planted(ping, responder, 9)
    assert [record.packet_seq for record in ping.file.records] == list(range(1, 10))


@pytest.mark.lab
def test_raw_frames_are_split_too(start, link):
    responder = start(f"respond {RAW} {STAMPS} --work 20ms", link.server, log=True)
    ping = start(f"ping {RAW} {STAMPS} --peer {SERVER_MAC} {LOCKSTEP} --count 9", link.client)
    check_planted(ping, responder, 9)


def test_a_nic_clock_is_converted_and_its_setting_restored(start, pretending, tmp_path):
    both = "--timestamps hardware --interface lo"
    flags = f"respond {both} --bind 127.0.0.1 --port 0 --work 20ms"
    responder = start(flags, pretending(NIC=tmp_path / "server"), log=True)
    flags = f"ping {both} --peer 127.0.0.1 --port {responder.port} {LOCKSTEP} --count 9"
    check_planted(start(flags, pretending(NIC=tmp_path / "client")), responder, 9)
    everything, as_found = "0 1 1", "0 0 12"
    assert (tmp_path / "client").read_text().splitlines() == [everything, as_found]


@pytest.mark.parametrize("mode", ["ping --peer 127.0.0.1 --count 1", "respond --bind 127.0.0.1"])
def test_a_nic_that_cannot_stamp_is_named(start, pretending, mode):
    flags = f"{mode} --timestamps hardware --interface lo --port 9999"
    assert "lo has no hardware timestamps" in start(flags).finish(1)["error"]
    assert "only PTP" in start(flags, pretending(NIC="ptp")).finish(1)["error"]


@pytest.mark.parametrize("transport", ["udp", "tcp"])
def test_spike_notices_do_not_shift_the_stamps(start, transport):
    both = f"--transport {transport} {STAMPS}"
    responder = start(f"respond {both} --bind 127.0.0.1 --port 0", log=True)
    flags = f"--peer 127.0.0.1 --port {responder.port} {LOCKSTEP} --count 50"
    ping = start(f"ping {both} {flags} --spike-fd 2 --spike-threshold 1ns")
    ping.finish()
    assert ping.stderr.count("delay_ns") >= 25
    assert responder.stop()["received"] == 50
    for record in ping.file.records:
        assert in_order(record.sent_ns, record.tx_stamp_ns, record.rx_stamp_ns, record.received_ns)


def test_each_tcp_connection_has_its_own_numbers(start):
    responder = start(f"respond --transport tcp {STAMPS} --bind 127.0.0.1 --port 0", log=True)
    flags = f"--transport tcp {STAMPS} --peer 127.0.0.1 --port {responder.port} {LOCKSTEP}"
    pings = [start(f"ping {flags} --count 300 --work 100us") for _ in range(2)]
    assert [ping.finish()["received"] for ping in pings] == [300, 300]
    responder.stop()
    assert [len(split(ping.file, responder.file)) for ping in pings] == [300, 300]
    assert all(in_order(entry.sent_ns, entry.tx_stamp_ns) for entry in responder.file.records)


def test_a_lost_request_keeps_its_transmit_stamp(start, echo):
    server = echo("udp", lambda echo, packet: len(echo.seqs) % 2 and echo.send(packet))
    ping = start(f"ping {server.flags} {STAMPS} --period 0 --timeout 100ms --count 6")
    assert ping.finish()["lost"] >= 3
    for record in ping.file.records:
        assert in_order(record.sent_ns, record.tx_stamp_ns)
        assert (record.rx_stamp_ns == 0) == (record.outcome == LOST)


@pytest.mark.lab
@pytest.mark.parametrize(
    ("respond", "ping"),
    [("--bind 192.0.2.2", "--peer 192.0.2.2"), (RAW, f"{RAW} --peer {SERVER_MAC}")],
    ids=["udp", "raw"],
)
def test_stamps_find_their_requests_behind_a_queue_that_overflows(start, link, respond, ping):
    """Stamps come many slots late, dropped packets have none, and raw's sends fail."""
    shaper = "tc qdisc add dev eth0 root tbf rate 2mbit burst 1600 limit 8000"
    subprocess.run([*link.client, *shaper.split()], check=True)
    responder = start(f"respond {respond} {STAMPS}", link.server, log=True)
    process = start(f"ping {ping} {STAMPS} --size 1000 --count 400 --timeout 300ms", link.client)
    summary = process.finish()
    responder.stop()
    assert summary["lost"] + summary["network_errors"] > 0
    parts = split(process.file, responder.file)
    assert len(parts) >= 20
    assert max(own["send_path"] for own in parts.values()) > 8_000_000
    # Both ends share a clock here, so each stamp must lie just before its own packet's arrival.
    arrivals = [0, *(entry.rx_stamp_ns for entry in responder.file.records)]
    places = {entry.seq: place for place, entry in enumerate(responder.file.records)}
    for record in parts:
        place = places[record.packet_seq]
        assert in_order(arrivals[place] or 1, record.tx_stamp_ns, arrivals[place + 1])
    assert not any(r.tx_stamp_ns for r in process.file.records if r.outcome == SKIPPED)


def test_the_log_holds_every_request_as_it_came(start):
    responder = start("respond --bind 127.0.0.1 --port 0", log=True)
    asked = [(7, 1), (2**63 - 1, 2), (7, 1)]
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.connect(("127.0.0.1", responder.port))
        client.send(b"no request")
        for seq, nonce in asked:
            client.send(request(seq, nonce=nonce))
            assert client.recv(100) == request(seq, nonce=nonce)
    assert "missing_stamps" not in responder.stop()
    assert [(entry.seq, entry.nonce) for entry in responder.file.records] == asked
    for entry in responder.file.records:
        assert (entry.rx_stamp_ns, entry.tx_stamp_ns, entry.outcome) == (0, 0, OK)
        assert 0 < entry.received_ns <= entry.sent_ns
