"""An arm64 guest under UEFI and GRUB. The tests share it, and run in order."""

import subprocess

import pytest

import jitterlab
from support.guests import REPO, running_lab
from support.tracing import HOG, hog, instances, measure, struck_by_the_hog, valid_runs
from support.tuning import affinities, queue_irqs, states, whole_state

pytestmark = pytest.mark.vm


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), kind="arm64") as lab:
        yield lab


@pytest.fixture(scope="module", autouse=True)
def first(lab):
    lab["client"].ssh("systemctl is-system-running --wait", check=False)
    return whole_state(lab["client"])


def test_provisioning(lab):
    guest = lab["client"]
    lab.playbook("provision", profile="rt-isolation", allow_reboot=True)
    assert guest.ssh("uname -m") == "aarch64\n"
    assert "PREEMPT_RT" in guest.ssh("uname -v")
    assert affinities(guest)[queue_irqs(guest)["input.0"]] == "1"
    found = states(lab.playbook("verify"))
    assert {found[name] for name in ("kernel", "irq_cpu", "shield", "qdisc")} == {"applied"}


def test_a_campaign_explains_planted_spikes(lab, tmp_path):
    build = ["STATIC=1", "CROSS_COMPILE=aarch64-linux-gnu-", f"BUILD={tmp_path}"]
    subprocess.run(["make", "-s", "-C", REPO / "responder", *build], check=True)
    experiment = {
        # With the shield, the hog could not reach the probe's CPU.
        "profile": "rt-affinities",
        "probe": {"mode": "cycle", "period": "20ms"},
        "duration": "8s",
        "trace": {"spikes": 10, "threshold": "50ms"},
        "loads": {"hog": hog()},
        "load": "hog",
    }
    (run,) = valid_runs(measure(lab, tmp_path, experiment, tmp_path / "jitterprobe"))
    spikes = jitterlab.explain(run.path)
    planted = spikes[spikes["seq"].isin(struck_by_the_hog(run, lab["client"]))]
    assert len(planted) >= 3, spikes.to_string()
    assert set(planted["culprit"]) == {HOG}, planted.to_string()
    assert instances(lab["client"]) == []


def test_restoring(lab, first):
    lab.playbook("restore", allow_reboot=True)
    assert whole_state(lab["client"]) == first
