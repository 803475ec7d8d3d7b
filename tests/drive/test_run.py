"""``jitterlab run`` on this machine, as a process of its own."""

import os
import pty
import re
import signal
import subprocess
import sys

import pytest

from jitterlab.store.record import read_records
from support.lab import BIN, LocalLab, wait_for
from support.runs import cli

pytestmark = pytest.mark.lab

LOOP = """
import sys, time
print("latency_us")
for _ in range(int(sys.argv[1])):
    time.sleep(0.05)
    print(open(sys.argv[2]).read())
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture
def start(tmp_path, home):
    started = []

    def start(flags, *program, **options):
        ours = ["--campaign", "c", "-e", f"jitterlab_home={home}"]
        argv = [BIN / "jitterlab", "run", *flags.split(), *ours, *(["--"] if program else [])]
        argv = ["env", "--default-signal=INT", *argv]  # A script's background job ignores it.
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, **options}
        started.append(subprocess.Popen([*argv, *program], cwd=tmp_path, **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.terminate()


def finish(process, *codes):
    output = process.communicate(timeout=300)[0]
    assert process.returncode in codes, output
    return output


def test_a_ping_passes_with_one_live_line_and_is_never_judged_again_as_new(start, tmp_path):
    flags = "--peer ::1 --period 10ms --deadline 900ms --max-miss-rate 5% --load idle"
    screen, terminal = pty.openpty()
    process = start(flags, stdout=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as reading, pytest.raises(OSError, match="Input/output"):  # noqa: PT012
        while True:
            shown += reading.read(4096)
    text = shown.decode()
    assert process.wait() == 0, text
    assert "expected time 1 s" in text
    assert "\x1b[2K" in text
    assert "PASS: The deadline of 900ms was met: none of 100 cycles missed it" in text
    assert "TASK" not in text
    assert "The device&#39;s application" in (tmp_path / "data/reports/c.html").read_text()
    (record,) = read_records(tmp_path / "data/raw/c")
    assert {"distribution", "jitterprobe"} <= record.proof["client"]["versions"].keys()
    assert "already measured" in finish(start(flags), 2)


def test_a_late_program_fails(start, tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    (tmp_path / "late").write_text("70000")
    flags = "--period 50ms --duration 2s --load idle"
    output = finish(start(flags, sys.executable, "loop.py", "{count}", "late"), 1)
    assert re.search(r"FAIL: The deadline of 50ms was not met: 4\d of 4\d cycles", output)


def test_ctrl_c_keeps_what_it_has_and_gives_no_pass(start, tmp_path, home):
    process = start("--duration 10m --deadline 10s --period 100us --max-miss-rate 0.5 --load idle")
    files = lambda: [path for path in home.rglob("samples*") if path.stat().st_size > 100_000]  # noqa: E731
    wait_for(files, "the first samples")
    process.send_signal(signal.SIGINT)
    output = finish(process, 3)
    assert "UNDECIDED: There is no verdict" in output
    (record,) = read_records(tmp_path / "data/raw/c")
    assert (record.status, set(record.reason_codes)) == ("invalid", {"stopped"})
    assert record.counts["scheduled"] > 2000
    assert (tmp_path / "data/reports/c.html").exists()
    assert not (tmp_path / "data/incoming").exists()


def test_the_playbook_finishes_if_the_command_is_killed(start, tmp_path):
    process = start("--duration 1s --load idle", stdout=subprocess.DEVNULL)
    wait_for((tmp_path / "data/incoming/c/controller.json").exists, "the playbook")
    process.kill()
    wait_for(lambda: not (tmp_path / "data/incoming").exists(), "its end")
    assert [record.status for record in read_records(tmp_path / "data/raw/c")] == ["valid"]


def test_noise_is_a_floor_and_never_passes(start, tmp_path):
    (tmp_path / "floor.yml").write_text("probe: {mode: noise, deadline: 1h}\ncount: 400")
    output = finish(start("floor.yml --max-miss-rate 0.5"), 3)
    assert "the platform's floor is no verdict on a loop: its longest gap was" in output
    (record,) = read_records(tmp_path / "data/raw/c")
    assert record.status == "valid"
    assert "without hwlat" in record.origin["notes"][0]
    assert '"count": 400' in cli("summary", tmp_path / "data/raw/c", "--json").output


@pytest.mark.slow
def test_the_dds_example_works_on_the_local_lab(tmp_path):
    lab = LocalLab(tmp_path)
    argv = [BIN / "jitterlab", "run", "dds", "--duration", "4s", "--campaign", "c"]
    try:
        process = subprocess.Popen(
            [*argv, "-e", f"local_lab_name={lab.name}"],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert "runs on the local lab" in finish(process, 1, 3)
        lab.assert_gone()
    finally:
        lab.close()
    assert [(r.status, r.metric) for r in read_records(tmp_path / "data/raw/c")] == [
        ("valid", "rtt")
    ] * 2
