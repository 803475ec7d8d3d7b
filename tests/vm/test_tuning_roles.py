"""Each section's role alone, as its README shows it, on a host that is in no bench."""

import json
import re

import pytest
import yaml

from support.guests import REPO, running_lab
from support.tuning import affinities, failure, live_state, queue_irqs, states

pytestmark = pytest.mark.vm

ROLES = ("nic", "qdisc", "sysctl", "cpuset", "irq")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture
def play(lab, tmp_path):
    def run(tasks, *arguments, **options):
        path = tmp_path / "play.yml"
        path.write_text(json.dumps([{"hosts": "client", "gather_facts": False, "tasks": tasks}]))
        return lab.playbook(path, *arguments, benches={}, **options)

    return run


def examples():
    readmes = ((REPO / "roles" / role / "README.md").read_text() for role in ROLES)
    blocks = (block for text in readmes for block in re.findall(r"(?s)```yaml\n(.*?)```", text))
    return [task for block in blocks for task in yaml.safe_load(block)]


def test_role_that_cannot_act_fails(lab, play):
    before = live_state(lab["client"])
    cases = [
        ("qdisc", {"qdisc_settings": {"qdisc": "prio"}}, "needs an interface"),
        ("qdisc", {"qdisc_interface": "eth1"}, "was given no setting"),
        ("qdisc", {"qdisc_interface": "eth1", "qdisc_knd": "prio"}, "did you mean 'qdisc_kind'"),
        ("sysctl", {"sysctl_governor": "performance"}, "no CPU frequency driver"),
        ("sysctl", {"sysctl_parameters": {"vm.swapiness": 1}}, "mean 'sysctl.vm.swappiness'"),
    ]
    tasks = [
        {
            "block": [{"include_role": {"name": role}, "vars": variables}],
            "rescue": [{"debug": {"msg": "caught"}}],
        }
        for role, variables, _ in cases
    ]
    said = " ".join(play(tasks).output.split())
    assert f"rescued={len(cases)}" in said
    assert [reason for *_, reason in cases if reason not in said] == []
    assert live_state(lab["client"]) == before


def test_examples_add_up_and_restore_undoes_them(lab, play):
    guest = lab["client"]
    before = live_state(guest)
    foreseen = play(examples(), "--check", "--diff").output
    assert re.search(r"-\W*sysctl.kernel.timer_migration\W+1", foreseen)
    assert re.search(r"\+\W*sysctl.kernel.timer_migration\W+0", foreseen)
    assert live_state(guest) == before

    play(examples())
    tuned = live_state(guest)
    assert "generic-receive-offload: off" in tuned["card"]
    assert "qdisc tbf 130: dev eth1" in tuned["qdiscs"]
    assert "timer_migration:0" in tuned["sysctls"]
    assert tuned["allowed CPUs"].split()[1::2] == ["0", "0"]
    assert affinities(guest)[queue_irqs(guest)["input.0"]] == "1"
    assert play(examples()).changed == {"client": 0}
    assert states(lab.playbook("verify"))["qdisc"] == "applied"

    guest.ssh("sysctl -w kernel.timer_migration=1")
    assert "timer_migration (drifted)" in failure(lab.playbook("verify", check=False))
    assert re.search(r"\+\W*workqueue_cpus\W+0-1", lab.playbook("restore", "--diff").output)
    assert live_state(guest) == before


def test_check_mode_names_the_kernel_and_the_reboot_without_permission(lab):
    boot = lab["client"].boot_id()
    said = lab.playbook("provision", "--check", profile="rt-isolation").output
    assert re.search(r"would install linux-image-rt-amd64.*would reboot", said)
    assert "needs allow_reboot=true" in said
    assert lab["client"].boot_id() == boot
