"""The lines that tell a tracer of each spike. Descriptor 2 stands in for the tracer's socket."""

import json

import pytest

from support.probe import seq_of, wait_for

THRESHOLD = "--spike-fd 2 --spike-threshold 400ms"


def spikes(process):
    lines = [json.loads(line) for line in process.stderr.splitlines() if line.startswith("{")]
    assert {line["tid"] for line in lines} <= {process.popen.pid}
    return lines


@pytest.mark.parametrize("transport", ["udp", "tcp"])
def test_both_ends_report_a_stalled_responder_under_one_number(start, transport):
    server = start(f"respond --transport {transport} --bind 127.0.0.1 --port 0 --spike-fd 2")
    link = f"--transport {transport} --peer 127.0.0.1 --port {server.port}"
    client = start(f"ping {link} --period 20ms --timeout 10s --count 100 {THRESHOLD}")
    server.freeze(0.7)
    summary = client.finish()
    assert server.stop()["received"] == summary["received"]
    assert (summary["malformed"], summary["lost"]) == (0, 0)

    # The stall delayed a dozen requests past the threshold, and is one spike.
    (here,), (there,) = spikes(client), spikes(server)
    assert (here["seq"], here["delay_ns"]) == (there["seq"], there["delay_ns"])
    record = client.file.records[here["seq"]]
    assert record[1:4] == (here["scheduled_ns"], here["sent_ns"], here["received_ns"])
    assert here["delay_ns"] == record.received_ns - record.scheduled_ns
    assert here["sent_ns"] + 400e6 < there["received_ns"] <= there["sent_ns"] <= there["told_ns"]


@pytest.mark.parametrize("mode", ["cycle", "ping"])
def test_a_stalled_client_is_a_spike_though_its_slots_are_skipped(start, echo, mode):
    link = echo("udp", lambda server, packet: server.send(packet)).flags * (mode == "ping")
    client = start(f"{mode} {link} --period 20ms --count 150 {THRESHOLD}")
    wait_for(client.records)
    client.freeze(0.7)
    assert client.finish()["skipped"] > 20
    (spike,) = spikes(client)
    assert spike["delay_ns"] > 600e6
    assert client.file.records[spike["seq"]].scheduled_ns == spike["scheduled_ns"]


@pytest.mark.parametrize("transport", ["udp", "tcp"])
def test_a_plain_echo_server_may_return_the_notice(start, echo, transport):
    def hold_one(server, packet):
        server.send(packet, after_s=0.6 * (seq_of(packet) == 3 and server.seqs.count(3) == 1))

    server = echo(transport, hold_one)
    client = start(f"ping {server.flags} --period 0 --timeout 10s --count 10 {THRESHOLD}")
    summary = client.finish()
    wait_for(lambda: len(server.seqs) == 11)
    assert [spike["seq"] for spike in spikes(client)] == [3]
    assert [summary[name] for name in ("received", "duplicates", "malformed")] == [10, 0, 0]
