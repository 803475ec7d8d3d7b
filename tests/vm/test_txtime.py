"""Launch times under etf and taprio, on an RT guest that has its responder in a namespace."""

import pytest

import jitterlab
from jitterlab.store.find import find_runs
from support.guests import running_lab
from support.runs import cli
from support.tuning import PROBE, ping

pytestmark = pytest.mark.vm

PEER, SLOTS, TXTIME_US, DELTA_US = "10.99.0.2", 80, 30_000, 10_000
LINK = f"""
ip netns add far
ip link add near numtxqueues 3 numrxqueues 3 type veth peer name far netns far
ip address add 10.99.0.1/24 dev near
ip -n far address add {PEER}/24 dev far
ip link set near up
ip -n far link set far up
systemd-run --unit echo ip netns exec far {PROBE} respond --bind {PEER} --duration 1h
until ip netns exec far ss -Hlun | grep -q {PEER}; do sleep 1; done
"""
BENCH = {
    "client": {"host": "client", "address": "10.99.0.1", "interface": "near"},
    "server": {"address": PEER, "port": 7447},
}
EXPERIMENT = f"""
probe: {{period: 50ms, txtime: {TXTIME_US}us, warmup: 500ms, timestamps: software}}
count: {SLOTS}
matrix:
  - client.settings.qdisc: etf
    client.settings.qdisc.delta: {DELTA_US}us
    wait: [block, spin]
    work: [0, 35ms]
  - client.settings.qdisc: etf
    client.settings.qdisc.delta: 1us
  - client.settings.qdisc: taprio
    client.settings.qdisc.cycle: 50ms
    client.settings.qdisc.window: 15ms
    wait: [block, spin]
  - client.busy_poll: 50us
    txtime: off
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory, static_probe):
    with running_lab(tmp_path_factory.mktemp("lab"), rt_installed=True) as lab:
        lab.playbook("provision", profile="rt", allow_reboot=True)
        lab["client"].put(static_probe, PROBE)
        lab["client"].ssh("sh -e", stdin=f"chmod +x {PROBE}{LINK}")
        yield lab


@pytest.fixture(scope="module")
def runs(lab, static_probe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    (folder / "timed.yml").write_text(EXPERIMENT)
    options = {"campaign": "c", "data_dir": folder, "responder_binary": static_probe}
    # The planted cells are invalid, and so the playbook fails.
    play = lab.playbook(
        "experiment", check=False, experiment=folder / "timed.yml", benches={"vm": BENCH}, **options
    )
    found = find_runs([folder / "raw/c"])
    assert len(found) == 8, play.output
    return found


def one(runs, *levels):
    (run,) = [run for run in runs if set(levels) <= set(run.record.factors.values())]
    return run


def accounted_counts(run):
    """The probe's counts, once the stored slots have borne them out."""
    counts, slots = run.record.counts, jitterlab.samples(run.path)
    assert run.record.proof["client"]["before"]["kernel"]["preempt_rt"]
    assert slots["seq"].tolist() == list(range(SLOTS))
    assert counts["scheduled"] == SLOTS == counts["sent"] + counts["skipped"]
    assert counts["sent"] == counts["received"] + counts["lost"]
    stored = slots["outcome"].value_counts()
    assert [stored[k] for k in ("late", "lost", "skipped")] == [
        counts[k] for k in ("late", "lost", "skipped")
    ]
    assert counts["missed_launches"] <= counts["skipped"] + counts["lost"]
    assert jitterlab.summary(run.path)["missed_launches"].item() == counts["missed_launches"]
    return counts


@pytest.mark.parametrize("wait", ["block", "spin"])
@pytest.mark.parametrize(("levels", "early_us"), [(("etf", 0), DELTA_US), (("taprio",), 0)])
def test_requests_are_held_for_their_launch_time(runs, levels, early_us, wait):
    run = one(runs, wait, *levels)
    assert run.record.status == "valid", run.record.reasons
    assert accounted_counts(run)["received"] > 0
    woke, held = (
        jitterlab.samples(run.path, metric=m)["value_ns"] for m in ("wakeup", "send_path")
    )
    assert (woke + held).quantile(0.1) >= (TXTIME_US - early_us) * 1000


@pytest.mark.parametrize("wait", ["block", "spin"])
def test_etf_refuses_requests_whose_work_outlasts_the_launch_time(runs, wait):
    run = one(runs, wait, "35ms")
    counts = accounted_counts(run)
    assert (counts["sent"], counts["missed_launches"] > 0) == (0, True)
    assert run.record.reasons == ["client: every launch time was missed; raise probe.txtime"]
    assert "missed launches" in cli("summary", run.path).stdout


def test_etf_drops_what_it_wakes_too_late_for(runs):
    counts = accounted_counts(one(runs, "1us"))
    assert counts["missed_launches"] >= counts["lost"] == counts["sent"] > 0


def test_debian_12s_rt_kernel_skips_busy_polling(runs):
    record = one(runs, "50us").record
    assert (record.status, "SO_BUSY_POLL" in record.reasons[0]) == ("skipped", True)


@pytest.mark.parametrize("wait", ["block", "spin"])
def test_taprio_refuses_launch_times_outside_its_window(lab, tmp_path, wait):
    """The planner refuses this: of launch times 20 ms apart, one in four meets the window."""
    guest = lab["client"]
    guest.ssh(
        "tc qdisc replace dev near root taprio num_tc 2 map 0 0 0 1 queues 1@0 1@1 base-time 0 "
        "sched-entry S 03 10000000 sched-entry S 01 70000000 clockid CLOCK_TAI"
    )
    try:
        options = f"--txtime 10ms --socket-priority 3 --wait {wait} --output /root/ping.bin"
        counts = ping(guest, PEER, options, count=200)
    finally:
        guest.ssh("tc qdisc del dev near root")
    guest.get("/root/ping.bin", tmp_path / "ping.bin")
    slots = jitterlab.samples(tmp_path / "ping.bin")
    assert (slots["seq"][slots["outcome"] != "skipped"] % 4).nunique() == 1
    assert counts["sent"] + counts["skipped"] == len(slots) == 200
    assert counts["sent"] < counts["missed_launches"] <= 150
