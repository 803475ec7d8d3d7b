"""The experiment playbook on real namespaces."""

import json
import re
import subprocess
import sys

import pytest

import jitterlab
from support.lab import BIN, numbered_benches, wait_for

pytestmark = pytest.mark.lab


def host_network():
    return subprocess.check_output(["ip", "-brief", "address"], text=True)


def test_every_transport_and_load_is_measured_proved_and_resumed(lab):
    del lab.vars["responder_binary"]  # The role builds it.
    text = """
        probe: {priority: 40, cpu: 1, lock_memory: true, socket_priority: 4}
        count: 300
        matrix:
          - transport: [udp, tcp, raw]
          - mode: [cycle, cyclictest]
          - load:
              - {name: stress, workers: 1, vm_bytes: 16M, hdd_bytes: 2M}
              - {name: h1, groups: 1, fds: 4}
              - {name: h2, groups: 1, fds: 4}
              - {name: tx-traffic+rx-traffic, rate: 2M, min_share: 0.3}
          - link: [direct]
    """
    lab.experiment(text)
    network = host_network()
    output = lab.run()
    assert "10 cells, 1 repeat" in output
    assert "expected time" in output
    assert "[9/9]" in output
    lab.assert_gone()
    assert host_network() == network
    assert not (lab.data / "incoming").exists()

    (skipped,) = lab.records("skipped")
    assert skipped.reasons == ["the bench's link is switched, and not direct"]
    valid = {
        str(*record.factors.values()).partition("(")[0]: record for record in lab.records("valid")
    }
    assert len(valid) == 9
    for name, record in valid.items():
        probe = record.proof["client"]["probe"]
        assert (probe["policy"], probe["priority"], probe["cpus"]) == ("SCHED_FIFO", 40, [1])
        assert (
            record.proof["client"]["before"]["kernel"] == record.proof["client"]["after"]["kernel"]
        )
        assert not any("controller called" in flag for flag in record.flags)
        assert name == "cyclictest" or record.counts["scheduled"] == 300
    for transport in ("udp", "tcp", "raw"):
        record = valid[transport]
        assert record.proof["server"]["counts"]["replied"] == record.counts["sent"] > 0
    assert valid["cycle"].proof.keys() == {"client"}

    def achieved(name, role):
        return valid[name].proof[role]["loads"][0]["achieved"]

    assert achieved("stress", "server")["bogo_ops"].keys() == {"cpu", "io", "vm", "hdd"}
    assert achieved("h1", "client")["workers"] == achieved("h2", "server")["workers"] == 8
    for role in ("client", "server"):
        assert achieved("tx-traffic+rx-traffic", role)["bits_per_second"] > 600_000
    assert len(jitterlab.summary([lab.data / "raw/c"])) == 10

    stored = lab.checksums()
    lab.run()
    assert lab.checksums() == stored

    lab.experiment(text.replace("priority: 40", "priority: 41"))
    assert "priority was 40, and is now 41" in " ".join(lab.run(succeeds=False).split())
    assert lab.checksums() == stored
    lab.assert_gone()


def test_a_misspelt_load_is_refused_before_anything_is_made(lab):
    lab.experiment("duration: 1s\nmatrix: {load: [idle, stres]}")
    assert "did you mean 'stress'" in " ".join(lab.run(succeeds=False).split())
    assert not lab.data.exists()
    lab.assert_gone()


def test_check_mode_only_prints_the_plan(lab):
    assert "12 cells, 3 repeats" in lab.run("experiment", "--check", experiment="demo", repeats=3)
    assert not lab.data.exists()
    lab.assert_gone()


@pytest.mark.slow
def test_the_lab_is_removed_after_a_failure(lab):
    lab.experiment("duration: 1s")
    output = lab.run(succeeds=False, responder_binary=str(lab.folder / "absent"))
    assert re.search("bench local failed on client: .*Could not find or access", output)
    lab.assert_gone()


def test_loads_that_fail_or_are_refused(lab):
    """Harmless programs stand in for the loads that need an opt-in."""
    lab.experiment("""
        probe: {mode: cycle}
        duration: 1s
        loads:
          absent: {jobs: [{tool: command, args: no-such-program}]}
          quits: {jobs: [{tool: command, args: [sh, -c, 'echo "bad $KEY" >&2; exit 3']}]}
          slow:
            jobs:
              - tool: command
                args: [sh, -c, 'echo "$(id -u) fps"; sleep 60']
                achieved: {pattern: '(\\d+) fps', at_least: 70000}
          lacking: {jobs: [{tool: command, args: sleep 60, needs: [no-such-tool]}]}
          heavy: {heavy: true, jobs: [{tool: command, args: sleep 60}]}
          risky: {risky: true, jobs: [{tool: command, args: sleep 60}]}
          flood: {extends: tx-traffic, parameters: {rate: 9000G}}
          unknown: {extends: stressor, parameters: {stressor: nonesuch}}
        matrix: {load: [absent, quits, slow, lacking, heavy, risky, flood, unknown]}
    """)
    env = lab.folder / "env.json"
    env.write_text(json.dumps({"jitterlab_env": {"KEY": "hunter2-key"}}))
    output = lab.run("experiment", "-vvv", "-e", f"@{env}", succeeds=False)
    found = {r.factors["load"]: (r.status, " ".join(r.reasons)) for r in lab.records()}
    expected = {
        "absent": ("invalid", "load 'absent' never started"),
        "quits": ("invalid", "exit 3: bad ***"),
        "slow": ("invalid", "load 'slow' fell short: 65534 of at least 70000"),  # nobody's uid
        "flood": ("invalid", "load 'flood' fell short"),
        "lacking": ("skipped", "no-such-tool is not installed"),
        "heavy": ("skipped", "allow_risky"),
        "risky": ("skipped", "allow_risky"),
        "unknown": ("skipped", "no 'nonesuch' stressor"),
    }
    for load, (status, reason) in expected.items():
        assert found[load][0] == status, found[load]
        assert reason in found[load][1]
    assert "hunter2" not in output
    assert not any(b"hunter2" in path.read_bytes() for path in lab.data.rglob("*.json"))
    lab.assert_gone()


@pytest.mark.slow
def test_a_users_own_loop_runs_in_the_probes_place(lab):
    lab.experiment("""
        probe: {mode: command, priority: 20, cpu: 0}
        duration: 1s
        load: {name: cpu, workers: 1}
        matrix:
          command:
            - [sh, -c, 'sleep {duration_s}; printf "rtt_us\\n11\\n13\\n" > "$0"', "{output}"]
            - [sh, -c, 'printf "Latency (ms)\\n2\\n$1\\n"; exec sleep 60', "a b", "5"]
            - [sh, -c, 'sleep {duration_s}; echo no numbers here']
    """)
    lab.run(succeeds=False)
    table = jitterlab.summary([lab.data / "raw/c"]).query("status == 'valid'")
    assert sorted(zip(table["min_us"], table["max_us"], strict=True)) == [(11, 13), (2000, 5000)]
    for record in lab.records("valid"):
        assert record.proof["client"]["probe"] == {
            "policy": "SCHED_FIFO",
            "priority": 20,
            "cpus": [0],
        }
        assert record.proof["client"]["loads"][0]["name"] == "cpu"
    (invalid,) = lab.records("invalid")
    assert [file["kind"] for file in invalid.files] == ["unreadable"]
    lab.assert_gone()


ECHO = """
import socket, subprocess
traffic = subprocess.Popen(["timeout", "200", "iperf3", "-s", "-B", "10.203.1.2"])
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("10.203.1.2", 7))
udp.settimeout(200)
while True:
    udp.sendto(*udp.recvfrom(2000))
"""


@pytest.mark.slow
def test_unmanaged_peers_one_host_benches_and_direct_ipv6_links(lab):
    benches = numbered_benches(3)
    lab.use_benches(benches)
    benches["b3"]["link"] = "direct"
    benches["b3"]["client"]["address"], benches["b3"]["server"]["address"] = "fd00::1", "fd00::2"
    lab.run("lab_up")
    inside = ["ip", "netns", "exec", f"{lab.name}.server1", sys.executable, "-c", ECHO]
    echo = subprocess.Popen(inside, stdout=subprocess.DEVNULL)
    benches["b1"]["server"] = {"address": "10.203.1.2", "port": 7}
    benches["b1"]["traffic"] = {"address": "10.203.1.2"}
    del benches["b2"]["server"]
    lab.experiment("""
        count: 200
        matrix:
          - mode: [ping, cycle]
          - transport: [raw]
          - load: [{name: tx-traffic, rate: 1M, min_share: 0.3}]
    """)
    peers = wait_for(lambda: lab.processes("server1", "timeout 200"), "the unmanaged peers")
    try:
        lab.run()
    finally:
        peers[0].terminate()
        echo.terminate()
        echo.wait()
    done = {(r.bench, str(*r.factors.values()).partition("(")[0]) for r in lab.records("valid")}
    assert done == {
        *(("b1", name) for name in ("ping", "cycle", "tx-traffic")),
        ("b2", "cycle"),
        *(("b3", name) for name in ("ping", "cycle", "raw")),
    }
    assert {reason for record in lab.records("skipped") for reason in record.reasons} == {
        "the unmanaged server cannot answer raw Ethernet",
        "the bench has no server",
        "the bench has no traffic host",
    }
    assert lab.namespaces() == []


@pytest.mark.slow
def test_rank_puts_priority_above_a_setting_that_does_nothing(lab):
    """A socket priority cannot matter to a loop that sends nothing."""
    (lab.folder / "profiles").mkdir()
    profile = "settings: {probe.priority: 80, probe.socket_priority: 4}"
    (lab.folder / "profiles/two.yml").write_text(profile)
    lab.experiment("""
        ablate: two
        probe: {mode: cycle, work: 300us}
        load: {name: cpu, workers: 8}
        duration: 1s
        repeats: 5
    """)
    lab.run()
    command = [BIN / "jitterlab", "rank", lab.data / "raw/c", "--json"]
    ranked = subprocess.run(command, capture_output=True, check=False)
    assert ranked.returncode in (0, 3), ranked.stderr  # A noisy machine may leave it unsure.
    order = [row["without"] for row in json.loads(ranked.stdout)["rows"]]
    assert order.index("probe.priority") < order.index("probe.socket_priority")


STRAY = """
import socket, sys, time
held = []
for port in (7470, 7471):
    for payload in (b"", b'{"token": "guess", "signal": "done"}\\n', b"{" * 9000, b"JTR"):
        try:
            held.append(socket.create_connection(("10.203.0.2", port), 5))
            held[-1].sendall(payload)
        except OSError:
            pass
print(len(held), flush=True)
time.sleep(120)
"""


def test_strays_can_neither_stop_nor_stall_a_cell(lab):
    lab.experiment("probe: {transport: tcp}\nduration: 2s\nrepeats: 3")
    playing = lab.start()
    lab.await_cell(1)
    listening = subprocess.check_output(
        ["ip", "netns", "exec", f"{lab.name}.server", "ss", "-Hltun"]
    )
    assert {line.split()[4].rpartition(b":")[0] for line in listening.splitlines()} == {
        b"10.203.0.2"
    }
    strays = [
        subprocess.Popen(
            ["ip", "netns", "exec", f"{lab.name}.{host}", sys.executable, "-c", STRAY],
            stdout=subprocess.PIPE,
        )
        for host in ("traffic", "client")
    ]
    try:
        assert all(int(stray.stdout.readline()) >= 4 for stray in strays)
        playing.finish()
    finally:
        for stray in strays:
            stray.kill()
            stray.communicate()
    assert [record.counts["scheduled"] for record in lab.records("valid")] == [2000] * 3
