"""The planner and the real probe, held against each other with generated options."""

import json
import random
import subprocess
from collections import Counter

import pytest

from jitterlab.common.catalog.probe import OPTIONS
from jitterlab.errors import InputError
from jitterlab.plan import rules
from jitterlab.plan.benches import read_benches
from jitterlab.plan.planner import plan_experiment
from jitterlab.plan.probe import ProbeOptions
from jitterlab.plan.tasks import bench_obstacles, host_tasks

TIMES = "0 1ns 999ns 1us 2us 50us 999us 1ms 1s 1001ms 4s 5s 10s 11s 1h 61m 1d 25h".split()  # noqa: SIM905
BELL = "doorbell=0x60:1,reply=0x64:1"
EXTRAS = "status=4:1 status=4:0 status=6:1 status=4:0x100000000 map=4 map=5 bar=5 bar=6 map=0,bar=0"
EXTRAS += " channel=3 channel=4 bytes=0 bytes=6 bytes=65536 bytes=65540"
VALUES = {
    **{name: TIMES for name, option in OPTIONS.items() if option.time},
    "size": [31, 46, 3826, 3827, 65507, 65508],
    "sleep": ["absolute", "relative"],
    "wait": ["block", "spin"],
    "cpu": [-1, 0, 1023, 1024],
    "priority": [-1, 0, 99, 100],
    "lock_memory": [True, False],
    "socket_priority": [-1, 0, 2**31 - 1, 2**31],
    "devices": [0, 1, 91, 92],
    "readers": [-1, 0, 16, 17],
    "timestamps": ["software", "hardware"],
    "xdp_mode": ["native", "generic", "zero-copy"],
    "xdp_queue": [-1, 0, 4095, 4096],
    "device_file": ["/dev/uio0", "/dev/xdma0_events_1", "/dev/xdma0_events_"],
    "lines": ["1,2", "3,3", "0,99999"],
    "registers": ["doorbell=1:1,reply=4:1", *(f"{BELL},{extra}" for extra in EXTRAS.split())],
}
LENGTHS = [{"count": 5}] * 9 + [{"duration": t} for t in ("999ns", "1us", "3650d", "3651d")]
PATHS = [("ping", t) for t in OPTIONS["transport"].transports] + [("cycle", "ethercat")]
PATHS += [("cycle", "udp")]
WIRING = {
    "interface": "eth0",
    "gpio": {"device_file": "/dev/gpiochip0", "lines": [1, 2]},
    "uio": {"device_file": "/dev/uio0", "registers": BELL + ",status=8:1"},
    "xdma": {"device_file": "/dev/xdma0_events_0", "registers": BELL},
}
ENDS = {
    role: {"host": role, "address": f"127.0.0.{number}", **WIRING}
    for number, role in enumerate(("client", "server"), 1)
}
BENCH = read_benches({"one": ENDS})["one"]


@pytest.fixture(scope="module")
def checker(repo, probe, tmp_path_factory):
    """The probe with XDP where that builds, and the transports that it has."""
    folder = tmp_path_factory.mktemp("xdp")
    make = ["make", "-s", "-C", repo / "responder", f"BUILD={folder}", "XDP=1", "CFLAGS=-O0"]
    built = subprocess.run(make, capture_output=True).returncode == 0
    paths = [path for path in PATHS if built or "xdp" not in path]
    return folder / "jitterprobe" if built else probe, paths


def generated(chance, paths):
    mode, transport = chance.choice(paths)
    path = ProbeOptions(mode=mode, transport=transport)
    fitting = [name for name in VALUES if path.takes(name, "client")]
    fitting += ["registers"] * 6 if "registers" in fitting else []

    def some(most):
        pool = list(VALUES) if chance.random() < 0.15 else fitting
        return {n: chance.choice(VALUES[n]) for n in chance.sample(pool, chance.randint(0, most))}

    return {
        "probe": {"mode": mode, "transport": transport, **some(3)},
        "server": {"probe": some(1) if chance.random() < 0.3 else {}},
        "trace": {"spikes": 1, "threshold": chance.choice(TIMES)} if chance.random() < 0.1 else {},
        **chance.choice(LENGTHS),
    }


def complaint(binary, cell):
    """What the probe says of either end's command line, once its host has completed it."""
    for task in host_tasks(cell, BENCH).values():
        if not task["probe"]:
            continue
        argv, options = task["probe"]["argv"], task["probe"]["options"]
        argv += ["--cpu", str(options["cpu"])] if "cpu" in options else []
        argv += ["--spike-fd", "1"] if "--spike-threshold" in argv else []
        argv += ["--peer", "02:00:00:00:00:01"] if cell.probe.uses_frames else []
        if cell.probe.uses_frames or options.get("timestamps") == "hardware":
            argv += ["--interface", "eth0"]
        done = subprocess.run([binary, *argv, "--check"], capture_output=True, text=True, timeout=9)
        if done.returncode:
            return f"{' '.join(argv)}: {done.stderr}"
    return None


def planned(path, experiments):
    for experiment in experiments:
        path.write_text(json.dumps(experiment))
        try:
            (cell,) = plan_experiment(str(path)).cells
        except InputError:
            continue
        if not bench_obstacles(cell, BENCH):
            yield cell


def test_every_option_of_the_probe_is_generated():
    ours = {name for name, option in OPTIONS.items() if {"ping", "cycle"} & set(option.modes)}
    assert set(VALUES) == ours - {"mode", "transport"}


def test_the_probe_takes_whatever_the_planner_does(checker, tmp_path):
    (binary, paths), chance, seen = checker, random.Random(1), Counter()
    for cell in planned(tmp_path / "a.yml", (generated(chance, paths) for _ in range(1500))):
        assert complaint(binary, cell) is None
        seen.update([cell.probe.transport, *cell.probe.used("client")])
    wanted = {*VALUES, *(transport for _, transport in paths)}
    assert all(seen[name] for name in wanted if "xdp" not in name or seen["xdp"])


@pytest.mark.parametrize(
    "options",
    [
        {"period": "999ns"},
        {"period": "1ms", "work": "1ms"},
        {"period": "1us", "timeout": "4001ms"},
        {"transport": "gpio", "poll": "1ms"},
        {"transport": "uio", "registers": BELL + ",bytes=4"},
        {"mode": "cycle", "period": "0"},
    ],
)
def test_what_the_rules_refuse_the_probe_would(probe, tmp_path, monkeypatch, options):
    experiments = [{"count": 5, "probe": options}]
    assert not list(planned(tmp_path / "a.yml", experiments))
    monkeypatch.setattr(rules, "check_probes", lambda *_: None)
    (cell,) = plan_experiment(str(tmp_path / "a.yml")).cells
    assert "jitterprobe: --" in complaint(probe, cell)
