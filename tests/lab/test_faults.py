"""After any of these faults, one rerun completes the campaign and nothing is lost or doubled."""

import subprocess

import pytest

from support.lab import BIN, fill_up, numbered_benches, small_disk, wait_for

pytestmark = pytest.mark.lab

THREE_CELLS = "duration: 2s\nmatrix: {size: [64, 100, 200]}\n"

# Loaded by a host's Python: spoils one of the spool's methods while a file exists.
RELAY = """
import base64, os, sys, time, zlib

def spoil(spool, method):
    real, fault = getattr(spool, method), f"{os.environ['FAULT']}-spool.{method}"
    def spoilt(self, wanted):
        wanted = list(wanted)
        mode = open(fault).read() if wanted and os.path.exists(fault) else ""
        if mode == "hang":
            open(fault + ".reached", "w").close()
            time.sleep(300)
        blocks = real(self, wanted)
        if mode == "corrupt":
            data = bytearray(zlib.decompress(base64.b64decode(blocks[-1])))
            data[-9] ^= 1
            blocks[-1] = base64.b64encode(zlib.compress(data)).decode()
        return blocks
    setattr(spool, method, spoilt)

def build_class(body, name, *bases, real=__build_class__, **keywords):
    built = real(body, name, *bases, **keywords)
    if (getattr(built, "__module__", ""), name) == ("jitterlab.host.spool", "Spool"):
        spoil(built, "read")
        spoil(built, "delete")
    return built

sys.modules["builtins"].__build_class__ = build_class
"""


def with_relay(lab):
    (lab.folder / "sitecustomize.py").write_text(RELAY)
    for host in ("client", "server", "traffic"):
        relay = lab.folder / f"{lab.name}.{host}"
        relay.write_text(
            f"#!/bin/sh\nexport PYTHONPATH={lab.folder} FAULT={lab.folder}/{host}\n"
            f'exec {lab.home}/python/{relay.name} "$@"\n'
        )
        relay.chmod(0o755)
    text = (lab.inventory / "hosts.yml").read_text()
    lab.inventory = lab.folder / "hosts.yml"
    lab.inventory.write_text(text.replace("{{ jitterlab_home }}/python", str(lab.folder)))


def spooled(lab):
    return {path.name for path in lab.spool().glob("*")}


def rerun_completes(lab, invalid=None, measured=frozenset(), **extra):
    """``invalid``: the cause that the interrupted cell must give. ``measured``: runs to be kept."""
    before = lab.checksums()
    output = lab.run(**extra)
    assert before.items() <= lab.checksums().items()
    valid = lab.records("valid")
    assert sorted(record.factors["size"] for record in valid) == [64, 100, 200]
    assert all(record.counts["scheduled"] == 2000 for record in valid)
    assert measured <= {record.run for record in lab.records()}
    causes = [" ".join(record.reasons) for record in lab.records("invalid")]
    assert any(invalid in cause for cause in causes) if invalid else not causes, causes
    assert not (lab.data / "incoming").exists()
    lab.assert_gone()
    return output


def status(lab):
    return subprocess.check_output([BIN / "jitterlab", "status", "--data-dir", lab.data], text=True)


def test_controller_killed_while_measuring(lab):
    lab.experiment(THREE_CELLS.replace("\n", "\nsettle: 4s\n", 1))
    playing = lab.start(campaign=None)
    lab.await_cell(1)
    assert "left" in status(lab)
    playing.kill()
    measured = spooled(lab)
    assert "No playbook is attached" in status(lab)
    lab.await_cell(2)  # It goes on by itself.
    (campaign,) = (lab.data / "raw").iterdir()
    (lab.data / "raw/c").symlink_to(campaign)
    rerun_completes(lab, measured=measured, campaign=None)
    assert {path.name for path in (lab.data / "raw").iterdir()} == {"c", campaign.name}


@pytest.mark.slow
def test_controller_killed_while_collecting(lab):
    with_relay(lab)
    lab.experiment(THREE_CELLS)
    faults = [lab.folder / "client-spool.delete", lab.folder / "server-spool.read"]
    for fault in faults:
        fault.write_text("hang")
    playing = lab.start()
    wait_for(lambda: len(list(lab.folder.glob("*.reached"))) == 2, "the collection")
    playing.kill()
    for fault in faults:
        fault.unlink()
    measured = spooled(lab)
    assert len(measured) == 3
    rerun_completes(lab, measured=measured)


def test_corrupted_transfer(lab):
    with_relay(lab)
    lab.experiment(THREE_CELLS)
    (lab.folder / "client-spool.read").write_text("corrupt")
    assert "damaged in transfer" in lab.run(succeeds=False)
    measured = spooled(lab)
    assert len(measured) == 1  # The host keeps that run, and only that.
    (lab.folder / "client-spool.read").unlink()
    rerun_completes(lab, measured=measured)


@pytest.mark.parametrize(
    ("host", "word", "cause"),
    [
        ("client", "runner.main", "client: the runner died during the cell"),
        ("server", "runner.main", "server: the runner died during the cell"),
        ("server", "jitterprobe respond", "server: the responder failed (signal 9"),
        ("client", "sleep 417", "client: load 'app' died"),
    ],
    ids=["runner", "servers-runner", "responder", "load"],
)
@pytest.mark.slow
def test_process_killed(lab, host, word, cause):
    daemon = "[sh, -c, 'setsid sleep 300 & exec sleep 417']"
    lab.experiment(
        THREE_CELLS + f"load: app\nloads: {{app: {{jobs: [{{tool: command, args: {daemon}}}]}}}}"
    )
    playing = lab.start(jitterlab_patience_seconds=10)
    lab.await_cell(2)
    measured = spooled(lab)
    lab.processes(host, word)[0].kill()
    assert "To resume" in playing.finish(succeeds=False)
    lab.assert_gone()
    rerun_completes(lab, cause, measured)


@pytest.mark.slow
def test_link_cut(lab):
    lab.experiment(THREE_CELLS)
    playing = lab.start(jitterlab_patience_seconds=10)
    lab.await_cell(2)
    measured = spooled(lab)
    subprocess.run(["ip", "-n", f"{lab.name}.switch", "link", "set", "port2", "down"], check=True)
    assert "cannot reach the server's runner" in playing.finish(succeeds=False)
    rerun_completes(lab, "server: the link went down", measured)


@pytest.mark.slow
def test_full_disk_on_a_host(lab):
    lab.experiment(THREE_CELLS)
    with small_disk(lab.home / "hosts/client") as disk:
        assert "MB are free" in lab.run(succeeds=False, duration="10m", campaign="long")
        assert not lab.records(campaign="long")
        playing = lab.start()
        lab.await_cell(2)
        measured = spooled(lab)
        fill_up(disk)
        assert "the disk is full" in playing.finish(succeeds=False)
        (disk / "filler").unlink(missing_ok=True)
        rerun_completes(lab, "No space left", measured)


@pytest.mark.slow
def test_full_disk_on_the_controller(lab):
    lab.experiment(THREE_CELLS)
    with small_disk(lab.data) as disk:
        assert "MB are free" in " ".join(lab.run(succeeds=False, duration="10m").split())
        playing = lab.start()
        lab.await_cell(1)
        filler = fill_up(disk)
        assert "No space left" in playing.finish(succeeds=False)
        measured = spooled(lab)
        assert len(measured) == 3
        filler.unlink()
        rerun_completes(lab, measured=measured)


@pytest.mark.slow
def test_a_second_campaign_is_told_who_holds_the_host_and_stop_keeps_what_there_is(lab):
    lab.experiment("seed: 1\nprobe: {mode: cycle}\nmatrix: {duration: [1s, 5m]}")
    first = lab.start()
    lab.await_cell(2)
    other = lab.run(succeeds=False, campaign="other")
    assert "held by campaign 'c' of root@" in " ".join(other.split())
    assert "is being run by process" in " ".join(lab.run(succeeds=False).split())
    assert lab.processes("client", "jitterprobe cycle")

    lab.run("stop", campaign=None)
    first.finish(succeeds=False)
    assert [record.factors for record in lab.records("valid")] == [{"duration": "1s"}]
    (cut,) = lab.records("invalid")
    assert "client: the campaign was stopped" in cut.reasons
    assert cut.counts["scheduled"] > 0
    lab.assert_gone()


@pytest.mark.parametrize("sharing", ["each", "shared"])
@pytest.mark.slow
def test_a_failed_bench_does_not_stop_the_others(lab, sharing):
    lab.use_benches(numbered_benches(3))
    lab.experiment(f"benches: {sharing}\ncount: 100\nmatrix: {{size: [64, 100, 200, 300]}}")
    with open(lab.inventory) as file:
        healthy = file.read()
    # Nothing listens on this port of the loopback, so the host is unreachable.
    away = '{"ansible_connection": "ssh", "ansible_host": "127.0.0.1", "ansible_port": 1}'
    lab.inventory.write_text(healthy.replace('"server2": null', f'"server2": {away}'))
    output = lab.run(succeeds=False)
    assert "bench b2 failed on server2" in output
    assert "To resume" in output
    assert ("missing: b2 size=64 repeat 1" in output) == (sharing == "each")
    benches = sorted(record.bench for record in lab.records("valid"))
    assert benches == (["b1"] * 4 + ["b3"] * 4 if sharing == "each" else ["b1", "b1", "b3", "b3"])
    lab.assert_gone()

    lab.inventory.write_text(healthy)
    lab.run()
    assert len(lab.records()) == len(lab.records("valid")) == (12 if sharing == "each" else 4)
