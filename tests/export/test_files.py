"""Exports of a stand-in host. Only guests run their apply steps on a kernel."""

import subprocess

import pytest

from jitterlab.export.files import export, left_out
from jitterlab.host.tuning import system
from jitterlab.host.tuning.export import resolve
from jitterlab.plan.profiles import load_profile
from support.fakehost import FakeHost
from support.lab import REPO
from support.runs import cli

ODD = "a $(touch pwned) `touch pwned` 'b\";${HOME}"
PROFILES = sorted(path.stem for path in REPO.glob("experiments/profiles/*.yml"))


@pytest.fixture
def host(tmp_path, monkeypatch):
    fake = FakeHost(tmp_path, monkeypatch)
    fake.put("/sys/fs/cgroup/cgroup.controllers", "cpuset")
    fake.put("/run/systemd/system/x", "")
    fake.put("/proc/sys/kernel/core_pattern", "core")
    return fake


def resolved(settings):
    context = {"interface": "eth1", "address": "192.0.2.1", "peer_address": "192.0.2.2"}
    return resolve({"name": "p", "settings": settings, "section": None, "context": context})


@pytest.mark.parametrize("form", ["shell", "tuned"])
@pytest.mark.parametrize("name", PROFILES)
def test_no_setting_is_dropped_and_the_scripts_parse(host, name, form):
    settings, before = load_profile(name).settings, host.snapshot()
    files = export(form, "p", "board", settings, resolved(settings))
    assert host.snapshot() == before
    for setting in settings.keys() - {"probe.cpu", "probe.priority"}:
        spelt = f"booted_with {setting[8:]}" if setting.startswith("cmdline.") else setting
        assert spelt in files["verify.sh"]
    for path, text in files.items():
        if path.endswith(".sh"):
            subprocess.run(["sh", "-n"], input=text, text=True, check=True)


def test_cpus_and_interrupts_are_resolved(host):
    settings = load_profile("rt-isolation").settings
    found = resolved(settings)
    steps = [step["words"] for step in found["steps"]]
    assert ["irq_cpu", "eth1-TxRx-[0-9]+", "3"] in steps
    assert ["unit_cpus", "system.slice", "0-2"] in steps
    assert "CPUAffinity=3" in export("shell", "p", "board", settings, found)["loop.conf"]
    assert left_out(settings, found).keys() == {
        *("kernel", "nic.steering", "probe.lock_memory", "probe.socket_priority")
    }


@pytest.mark.parametrize("form", ["shell", "tuned"])
def test_shell_characters_stay_text(host, tmp_path, form):
    settings = {"sysctl.kernel.core_pattern": ODD, "cmdline.x": "$(reboot)"}
    found = resolved(settings)
    found["steps"] = [step for step in found["steps"] if step["setting"] != "interface"]
    (step,) = found["steps"]
    step["words"][1] = str(system.path(step["words"][1]))
    files = export(form, "p", "board", settings, found)
    assert not [path for path, text in files.items() if "$(" in text and not path.endswith(".sh")]
    assert "cmdline.x" in files["README.txt"]
    script = next(text for path, text in files.items() if path.endswith(("apply.sh", "script.sh")))
    script = script.replace("/run/jitterlab-export", str(tmp_path / "notes"))
    subprocess.run(["sh", "-c", script, "script", "start"], cwd=tmp_path, check=True)
    assert system.read("/proc/sys/kernel/core_pattern") == ODD
    assert not (tmp_path / "pwned").exists()


def test_the_command_reads_this_machine_and_overwrites_nothing(tmp_path):
    arguments = ("export", "fifo-locked", "--format", "shell", "--out", tmp_path)
    assert "must call mlockall()" in cli(*arguments).output
    (drop_in,) = tmp_path.glob("*/loop.conf")
    assert "CPUSchedulingPriority=80" in drop_in.read_text()
    assert "not empty" in cli(*arguments, code=2).output
