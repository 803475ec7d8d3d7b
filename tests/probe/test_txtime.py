"""Launch times, against a pretended etf qdisc, and busy polling."""

import time

import pytest

from support.probe import LOST, SERVER_MAC, SKIPPED

RAW = "--transport raw --interface eth0"
PERIOD_NS, LEAD_NS, WARMUP_SLOTS = 5_000_000, 2_000_000, 10
TIMED = "--period 5ms --txtime 2ms --timeout 300ms --count 60"


@pytest.mark.lab
@pytest.mark.parametrize(
    ("respond", "ping"),
    [("--bind 192.0.2.2", "--peer 192.0.2.2"), (RAW, f"{RAW} --peer {SERVER_MAC}")],
    ids=["udp", "raw"],
)
def test_each_missed_launch_counts_once(start, link, pretending, tmp_path, respond, ping):
    start(f"respond {respond}", link.server)
    flags = f"ping {ping} {TIMED} --warmup 50ms --spike-fd 2 --spike-threshold 1ns"
    process = start(flags, [*link.client, *pretending(ETF=tmp_path / "etf")])
    summary = process.finish()
    packets = [map(int, line.split()) for line in (tmp_path / "etf").read_text().splitlines()]
    launches, notices = {}, []
    for seq, is_notice, launch_ns in packets:
        if is_notice:
            notices.append(launch_ns)
        elif seq >= WARMUP_SLOTS:
            assert launches.setdefault(seq - WARMUP_SLOTS, launch_ns) % PERIOD_NS == 1
    assert {launch_ns % PERIOD_NS for launch_ns in notices} == {2}

    refused = {seq for seq in launches if seq % 10 in (3, 5)}
    dropped = {seq for seq in launches if seq % 10 == 7}
    assert summary["missed_launches"] == len(refused) + len(dropped) > 0
    assert refused <= set(process.file.seqs(SKIPPED))
    assert dropped == set(process.file.seqs(LOST))

    ahead_ns = max(time.clock_gettime_ns(time.CLOCK_TAI) - time.monotonic_ns() for _ in range(9))
    for seq, launch_ns in launches.items():
        slot_ns = process.file.records[seq].scheduled_ns + ahead_ns
        assert launch_ns - slot_ns == pytest.approx(LEAD_NS, abs=50_000)
    early = [r for r in process.file.records if 0 < r.received_ns < r.scheduled_ns + LEAD_NS]
    assert summary["early_replies"] == len(early)


@pytest.mark.lab
def test_launch_times_that_nothing_would_heed_are_refused(start, link):
    summary = start(f"ping --peer 192.0.2.2 {TIMED}", link.client).finish(1)
    assert "no interface has an etf or taprio qdisc" in summary["error"]


@pytest.mark.lab
@pytest.mark.parametrize("transport", ["udp", "tcp"])
def test_busy_polling_is_read_back(start, transport):
    both = f"--transport {transport} --busy-poll 50us"
    responder = start(f"respond {both} --bind 127.0.0.1 --port 0")
    if not responder.ready and "CONFIG_NET_RX_BUSY_POLL" in responder.finish(1)["error"]:
        pytest.skip("this kernel has no busy polling")
    flags = f"--peer 127.0.0.1 --port {responder.port} --period 0 --timeout 30s --count 20"
    ping = start(f"ping {both} {flags}")
    assert ping.ready["busy_poll_ns"] == responder.ready["busy_poll_ns"] == 50_000
    assert ping.finish()["received"] == 20


def test_a_kernel_without_busy_polling_is_named(start, pretending):
    process = start("respond --bind 127.0.0.1 --port 0 --busy-poll 50us", pretending(OLD_KERNEL=1))
    assert "CONFIG_NET_RX_BUSY_POLL" in process.finish(1)["error"]
