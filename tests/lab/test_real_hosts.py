"""A firewall and a hanging host, on the local lab."""

import re
import shlex
import subprocess

import pytest

from support.lab import numbered_benches, wait_for

pytestmark = [pytest.mark.lab, pytest.mark.slow]

# Stands for a host's Python. A hook runs first, and a host that hangs starts nothing.
RELAY = """#!/bin/sh
test -e {folder}/{host}.hung && exit 255
test -e {folder}/{host}.nft && ip netns exec {name}.{host} nft -f {folder}/{host}.nft &&
    rm {folder}/{host}.nft
exec {home}/python/{name}.{host} "$@"
"""
WALL = """table inet wall { chain in {
    type filter hook input priority 0; tcp dport 7470 accept; udp dport 7471 drop;
}; }
"""


@pytest.fixture
def pair(lab):
    lab.use_benches(numbered_benches(1))
    for host in ("client1", "server1"):
        relay = lab.folder / f"{lab.name}.{host}"
        relay.write_text(RELAY.format(folder=lab.folder, home=lab.home, name=lab.name, host=host))
        relay.chmod(0o755)
    text = lab.inventory.read_text()
    lab.inventory.write_text(text.replace("{{ jitterlab_home }}/python", str(lab.folder)))
    return lab


def test_blocked_port_is_named_before_the_probe_is_built(pair):
    pair.experiment("duration: 10m\n")
    (pair.folder / "server1.nft").write_text(WALL)
    output = pair.run(succeeds=False, jitterlab_try_ports=True, jitterlab_patience_seconds=10)
    assert "cannot reach UDP 7471 of server1 (10.203.1.2)" in output
    assert "sudo nft insert rule inet wall in ip saddr 10.203.1.1 udp dport 7471 accept" in output
    assert "jitterlab.lab.responder :" not in output
    assert pair.records() == []
    pair.assert_gone()


def test_cell_that_hears_nothing_ends_early_and_names_the_way_out(pair):
    pair.experiment("duration: 10m\nrepeats: 1\n")
    (pair.folder / "server1.nft").write_text(WALL)
    pair.run(succeeds=False, jitterlab_patience_seconds=12)
    (record,) = pair.records("invalid")
    assert record.counts["gave_up"]
    assert record.counts["scheduled"] < 60_000
    assert "no reply came back from UDP 7471 of 10.203.1.2" in record.reasons[0]
    assert re.search("run: sudo nft insert rule .* udp dport 7471 accept", record.reasons[1])


def test_each_hang_is_a_fault_of_its_cell_and_the_campaign_goes_on(pair):
    pair.experiment("duration: 2s\nmatrix: {size: [64, 100, 200]}\n")
    folder = shlex.quote(str(pair.folder))
    switch = f"rm {folder}/{{{{ inventory_hostname }}}}.hung && echo >>{folder}/cycles"
    playing = pair.start(
        power_cycle_command=switch,
        jitterlab_try_ports=True,
        jitterlab_reconnect_seconds=1,
        jitterlab_patience_seconds=10,
    )
    hung = {}
    for host in ("server1", "client1"):
        spool = pair.spool("client1")

        def measuring(spool=spool):
            files = [p for p in spool.glob("*/samples.bin") if p.stat().st_size > 2000]
            return {path.parent.name for path in files} - {*hung.values()}

        (hung[host],) = wait_for(measuring, "a cell")
        (pair.folder / f"{host}.hung").touch()
        pids = [str(process.pid) for process in pair.processes(host)]
        subprocess.run(["kill", "-KILL", *pids], check=False)
    assert "1 of 3 runs valid, 2 invalid" in playing.finish(succeeds=False)
    assert (pair.folder / "cycles").read_text() == "\n\n"
    reasons = {record.run: record.reasons for record in pair.records("invalid")}
    for host, run in hung.items():
        assert f"{host}: the host hung during the cell, and was power-cycled" in reasons[run]
    pair.assert_gone()
