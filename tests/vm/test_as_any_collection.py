"""Check mode, diffs, environment, become, delegate_to and no_log, over SSH as an ordinary user."""

import json
import re

import pytest

import jitterlab
from support.guests import running_lab
from support.tuning import whole_state

pytestmark = pytest.mark.vm

SUDO = {"ansible_user": "operator1", "ansible_become": True, "ansible_become_password": "for-sudo"}
SU = SUDO | {"ansible_become_method": "su", "ansible_become_password": "for-su"}
SWAPPINESS = "cat /proc/sys/vm/swappiness"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab")) as lab:
        lab["client"].ssh(
            "apt-get install -qy sudo && useradd -m -G sudo operator1"
            " && cp -r ~/.ssh ~operator1 && chown -R operator1 ~operator1"
            " && chpasswd -c SHA256",
            stdin="operator1:for-sudo\nroot:for-su\n",
        )
        yield lab


def play(lab, folder, role, variables, *arguments, hosts="client", become=SUDO, **keywords):
    task = {"ansible.builtin.import_role": {"name": f"jitterlab.lab.{role}"}, "vars": variables}
    path = folder / "play.yml"
    path.write_text(
        json.dumps([{"hosts": hosts, "gather_facts": False, "tasks": [task | keywords]}])
    )
    return lab.playbook(path, *arguments, check=False, **become)


def test_check_mode_says_what_would_change_and_changes_nothing(lab):
    first = whole_state(lab["client"])
    shown = lab.playbook("provision", "--check", "--diff", profile="rt-isolation", **SUDO).output
    added = "\n".join(line for line in shown.splitlines() if line.startswith("+"))
    assert "linux-image-rt-amd64" in added
    assert "would reboot" in shown
    assert "kernel: the new kernel" in added
    assert "irq_cpu" in added
    assert whole_state(lab["client"]) == first


def test_a_role_becomes_root_by_sudo_or_su(lab, tmp_path):
    guest = lab["client"]
    first = guest.ssh(SWAPPINESS)
    wanted = {"sysctl_settings": {"sysctl.vm.swappiness": 17}}

    wrong = play(lab, tmp_path, "sysctl", wanted, become=SUDO | {"ansible_become_password": "no"})
    assert wrong.returncode
    assert "Incorrect sudo password" in wrong.output
    assert guest.ssh(SWAPPINESS) == first

    done = play(lab, tmp_path, "sysctl", wanted, "--diff")
    assert not done.returncode, done.output
    diff = re.findall(r"(?m)^([-+]) +sysctl.vm.swappiness: '?(\d+)", done.output)
    assert diff == [("-", first.strip()), ("+", "17")], done.output
    assert guest.ssh(SWAPPINESS) == "17\n"

    undone = play(lab, tmp_path, "sysctl", {"sysctl_settings": {}}, become=SU)
    assert not undone.returncode, undone.output
    assert guest.ssh(SWAPPINESS) == first


def test_a_delegated_role_acts_there_and_keeps_quiet(lab, tmp_path):
    wanted = {"sysctl_settings": {"sysctl.vm.swappiness": 23}}
    keywords = {"hosts": "localhost", "delegate_to": "client", "no_log": True}
    done = play(lab, tmp_path, "sysctl", wanted, "--diff", "-v", **keywords)
    assert not done.returncode, done.output
    assert lab["client"].ssh(SWAPPINESS) == "23\n"
    assert "swappiness" not in done.output


def test_the_environment_reaches_apt(lab, tmp_path):
    guest, proxy = lab["client"], "http://127.0.0.1:3128"  # Unused: the repository is a folder.
    hook = 'DPkg::Pre-Invoke {"echo $http_proxy >/tmp/proxy";};'
    guest.ssh("cat >/etc/apt/apt.conf.d/90proxy", stdin=hook)
    wanted = {"stressors_programs": ["stress"]}
    done = play(lab, tmp_path, "stressors", wanted, environment={"http_proxy": proxy})
    assert not done.returncode, done.output
    assert guest.ssh("command -v stress && cat /tmp/proxy").split() == ["/usr/bin/stress", proxy]


def test_a_campaign_runs_under_sudo_with_a_password(lab, tmp_path, static_probe):
    experiment = tmp_path / "loop.yml"
    experiment.write_text("count: 50\nrepeats: 2\nprobe: {mode: cycle, period: 10ms, priority: 50}")
    options = {"experiment": experiment, "data_dir": tmp_path, "responder_binary": static_probe}
    done = lab.playbook("experiment", "-vvv", **options, **SUDO)
    assert "for-sudo" not in done.output
    assert list(jitterlab.summary(tmp_path)["status"]) == ["valid", "valid"]
