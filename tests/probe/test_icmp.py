"""ICMP against a namespace that runs nothing, and whose firewall drops known requests."""

import json
import subprocess

import pytest

from support.probe import LOST, SKIPPED

pytestmark = pytest.mark.lab

PEERS = {"192.0.2.2": "icmp", "2001:db8::2": "icmpv6"}
SEQ_LOW_BYTE = "@th,192,8"
NOBODY = ["setpriv", "--bounding-set=-net_raw", "--inh-caps=-net_raw"]


def filter_input(prefix, *rules, family="inet"):
    chain = "type filter hook input priority 0;" + "".join(f"{rule};" for rule in rules)
    script = f"table {family} t {{ chain c {{ {chain} }}; }}"
    subprocess.run([*prefix, "nft", script], check=True)


def counted(prefix):
    listed = json.loads(subprocess.check_output([*prefix, "nft", "-j", "list", "ruleset"]))
    rules = [item["rule"] for item in listed["nftables"] if "rule" in item]
    return sum(e["counter"]["packets"] for rule in rules for e in rule["expr"] if "counter" in e)


def sysctl(prefix, *settings):
    subprocess.run([*prefix, "sysctl", "-qw", *settings], check=True)


def assert_only_the_dropped_are_lost(probe, link, slots):
    summary = probe.finish()
    sent = set(range(slots)) - set(probe.file.seqs(SKIPPED))
    assert summary["scheduled"] == slots
    assert probe.file.seqs(LOST) == sorted(seq for seq in sent if seq % 256 == 7)
    assert summary["lost"] == counted(link.server) > 0
    assert [summary[name] for name in ("duplicates", "foreign", "malformed", "stale")] == [0] * 4


@pytest.mark.parametrize("socket", ["raw", "datagram"])
@pytest.mark.parametrize("peer", PEERS)
def test_dropped_requests_are_counted_exactly(start, link, peer, socket):
    filter_input(link.server, f"{PEERS[peer]} type echo-request {SEQ_LOW_BYTE} 7 counter drop")
    sysctl(link.client, "net.ipv4.ping_group_range=0 0")
    prefix = [*link.client, *(NOBODY if socket == "datagram" else [])]
    flags = f"ping --transport icmp --peer {peer} --count 600 --size 101 --period 0 --timeout 300ms"
    assert_only_the_dropped_are_lost(start(flags, prefix), link, 600)


@pytest.mark.parametrize("binary", ["probe"], indirect=True)
@pytest.mark.parametrize("peer", PEERS)
def test_counts_stay_exact_past_the_sixteen_bits(start, link, peer):
    filter_input(link.server, f"{PEERS[peer]} type echo-request {SEQ_LOW_BYTE} 7 counter drop")
    flags = f"ping --transport icmp --peer {peer} --count 140000 --period 40us --timeout 2s"
    probe = start(f"{flags} --priority 1", link.client)
    assert_only_the_dropped_are_lost(probe, link, 140_000)
    assert max(probe.file.seqs(LOST)) > 2**16


@pytest.mark.parametrize("peer", PEERS)
def test_the_address_is_resolved_before_the_first_slot_and_never_again(start, link, peer):
    for version in ("ipv4", "ipv6"):
        neighbours = f"net.{version}.neigh.eth0"
        sysctl(
            link.client,
            f"{neighbours}.base_reachable_time_ms=1000",
            f"{neighbours}.delay_first_probe_time=1",
        )
    probe = start(f"ping --transport icmp --peer {peer} --duration 4s --period 10ms", link.client)
    known = subprocess.check_output([*link.client, "ip", "neighbour", "show", peer], text=True)
    assert "REACHABLE" in known
    filter_input(link.server, "arp operation request counter", family="arp")
    filter_input(link.server, "icmpv6 type nd-neighbor-solicit counter")
    assert probe.finish()["lost"] == 0
    assert counted(link.server) == 0


def test_two_probes_of_one_peer_keep_their_replies_apart(start, link):
    flags = "ping --transport icmp --peer 192.0.2.2 --count 300 --period 2ms"
    summaries = [probe.finish() for probe in [start(flags, link.client) for _ in range(2)]]
    assert [(each["lost"], each["duplicates"]) for each in summaries] == [(0, 0)] * 2
    assert all(each["foreign"] for each in summaries)


def test_a_user_without_an_icmp_socket_is_told_how_to_get_one(start, link):
    probe = start("ping --transport icmp --peer 192.0.2.2 --count 3", [*link.client, *NOBODY])
    assert "ping_group_range" in probe.finish(status=1)["error"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("ping --transport icmp --peer ::1 --count 1 --port 7", "has no port"),
        ("respond --transport icmp --bind ::1", "needs no responder"),
    ],
)
def test_flags_that_mean_nothing_are_refused(probe, flags, cause):
    done = subprocess.run([probe, *flags.split()], capture_output=True, text=True)
    assert (done.returncode, cause in done.stderr) == (2, True)
