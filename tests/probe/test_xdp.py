"""AF_XDP on a veth pair, with the build that has it."""

import signal
import subprocess

import pytest

from support.probe import SERVER_MAC, build, ip, wait_for

pytestmark = pytest.mark.lab

XDP = "--transport xdp --interface eth0"
RAW = "--transport raw --interface eth0"
LOCKSTEP = f"--peer {SERVER_MAC} --period 0 --timeout 30s"


@pytest.fixture(scope="module")
def binary(repo, tmp_path_factory):
    return build(repo, tmp_path_factory, "xdp", "XDP=1", "SANITIZE=1", "CFLAGS=-O0")


def has_program(prefix):
    return b"prog/xdp" in subprocess.check_output([*prefix, "ip", "link", "show", "eth0"])


@pytest.mark.parametrize(
    ("respond", "ping"),
    [
        (XDP, XDP),
        (f"{XDP} --xdp-mode generic", f"{XDP} --xdp-mode generic --wait spin"),
        (f"{XDP} --busy-poll 20us", RAW),
        (RAW, XDP),
    ],
)
def test_more_frames_than_the_rings_hold(start, link, respond, ping):
    responder = start(f"respond {respond}", link.server, log=True)
    for size in (32, 1500):
        summary = start(f"ping {ping} {LOCKSTEP} --size {size} --count 400", link.client).finish()
        assert (summary["received"], summary["malformed"], summary["duplicates"]) == (400, 0, 0)
    assert responder.stop()["replied"] == 800


def test_other_traffic_passes_and_the_program_ends_with_a_killed_probe(start, link):
    responder = start(f"respond {XDP}", link.server)
    assert has_program(link.server)
    start("respond --bind 192.0.2.2", link.server)
    udp = start("ping --peer 192.0.2.2 --period 0 --timeout 30s --count 5", link.client)
    assert udp.finish()["received"] == 5
    responder.popen.send_signal(signal.SIGKILL)
    wait_for(lambda: not has_program(link.server))


def test_the_schedule_goes_on_without_replies(start, link):
    responder = start(f"respond {XDP}", link.server)
    astray = f"ping {XDP} --peer 02:00:00:00:00:09 --period 0 --count 4 --timeout 10ms"
    assert start(astray, link.client).finish()["lost"] == 4
    summary = responder.stop()
    assert (summary["foreign"], summary["replied"]) == (4, 0)


def test_a_run_outlives_a_link_that_goes_down(start, link):
    start(f"respond {XDP}", link.server)
    ping = start(f"ping {XDP} --peer {SERVER_MAC} --duration 1m --timeout 100ms", link.client)
    ip(link.client, "link set eth0 down")
    wait_for(lambda: [record.sent_ns for record in ping.records()[-50:]] == [0] * 50)
    ip(link.client, "link set eth0 up")
    wait_for(lambda: ping.records()[-1].received_ns)
    assert ping.stop()["network_errors"] > 0


def test_refusals_name_their_remedy(start, link, binary):
    for flags, remedy in [("--xdp-mode zero-copy", "no zero-copy"), ("--xdp-queue 99", "queues")]:
        assert remedy in start(f"respond {XDP} {flags}", link.server).finish(1)["error"]
    assert not has_program(link.server)
    assert b"features: xdp" in subprocess.check_output([binary, "--version"])
