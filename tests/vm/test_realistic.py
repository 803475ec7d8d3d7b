"""docs/hardware.md, as it is written, on guests with NetworkManager, ufw, TuneD and UEFI.

The tests are the page's steps, so they share two guests and run in order.
"""

import os
import re
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from jitterlab.store.record import read_records
from support.guests import REPO, Play, running_lab
from support.tuning import failure, states, whole_state, write_profile

pytestmark = pytest.mark.vm

PASSWORD = "lab"
SERVICES = """
systemctl is-active NetworkManager tuned ufw; systemctl list-unit-files --state=masked-runtime
NetworkManager --print-config; nmcli -g GENERAL.DEVICE,GENERAL.NM-MANAGED device show eth1
nmcli -g NAME,UUID connection | grep -v ^lo: | sort  # lo's is made anew at each boot.
find /etc/NetworkManager /etc/tuned /boot/efi -type f | sort | xargs cksum; efibootmgr
"""


def blocks_by_step():
    """The code blocks of "A first result", by the number of their step."""
    page = (REPO / "docs/hardware.md").read_text()
    section = page.partition("## A first result\n")[2].partition("\n## ")[0]
    steps = re.split(r"(?m)^\d+\. ", section)[1:]
    return {
        number: textwrap.dedent("".join(re.findall(r"(?s)```\w+\n(.*?) *```", step)))
        for number, step in enumerate(steps, 1)
    }


class Desk:
    """A user's checkout, and the two boards."""

    def __init__(self, folder, lab):
        self.folder, self.steps = folder, blocks_by_step()
        self.boards = {"board-a": lab["client"], "board-b": lab["server"]}
        for name in ("experiments", "inventory", "playbooks"):
            shutil.copytree(REPO / name, folder / name)
        shutil.copy(REPO / "ansible.cfg", folder)
        self.environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            # The example's login and interfaces are already the guests'.
            "EDITOR": "sed -i -e s/192.0.2.11/client/ -e s/192.0.2.12/server/",
            "ANSIBLE_SSH_COMMON_ARGS": f"-F {lab.folder / 'ssh_config'}",
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(folder),
            "ANSIBLE_TIMEOUT": "120",
            "ANSIBLE_NOCOLOR": "1",
        }
        self.first = self.state()

    def state(self):
        found = {}
        for name, board in self.boards.items():
            board.ssh("systemctl is-system-running --wait", check=False)
            found[name] = whole_state(board) | {"services": board.ssh(SERVICES, check=False)}
        return found

    def type(self, line, check=True):
        command = f"{line} -K" if line.startswith("ansible-playbook") else line
        started = time.monotonic()
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env=self.environment,
            input=f"{PASSWORD}\n",
            start_new_session=True,  # Without a terminal, Ansible reads the password from here.
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        play = Play(done.returncode, done.stdout, time.monotonic() - started)
        print(f"$ {command}\n{play.output}({play.seconds:.0f} s)")
        assert not (check and play.returncode), f"{command}\n{play.output[-6000:]}"
        return play

    def lines(self, step):
        return self.steps[step].splitlines()

    def follow(self, step):
        return [self.type(line) for line in self.lines(step)]

    def write_the_experiment(self, profiles=None):
        """Shorter than the page's. With only the profile that is booted, it takes no reboot."""
        text = self.steps[4].replace("duration: 1m", "duration: 2s").replace("ts: 3", "ts: 1")
        if profiles:
            text = re.sub(r"profile: \[.*\]", f"profile: [{profiles}]", text)
        (self.folder / "experiments/first.yml").write_text(text)
        shutil.rmtree(self.folder / "data", ignore_errors=True)

    def use_the_profiles_for_one_queue(self):
        for step, text in self.steps.items():
            self.steps[step] = re.sub(r"\b(rt-isolation|no-rt)\b", r"\1-prio", text)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with running_lab(folder, ("client", "server"), kind="realistic") as lab:
        yield Desk(tmp_path_factory.mktemp("desk"), lab)


@pytest.mark.vm_ci
def test_the_boards_are_realistic(desk):
    assert list(desk.steps) == [1, 2, 3, 4, 5, 6]
    board = desk.boards["board-a"]
    assert desk.first["board-a"]["services"].startswith("active\nactive\nactive\n")
    assert "eth1\nyes\n" in desk.first["board-a"]["services"]
    assert "BootCurrent" in desk.first["board-a"]["services"]
    assert "driver: e1000e" in board.ssh("ethtool -i eth1")
    assert "-P INPUT DROP" in board.ssh("iptables -S INPUT")
    assert "password is required" in board.ssh("runuser -u lab -- sudo -n true 2>&1", check=False)


@pytest.mark.vm_ci
def test_the_check_finds_too_few_queues(desk):
    desk.follow(1)
    (line,) = desk.lines(2)
    desk.use_the_profiles_for_one_queue()
    assert "mqprio needs 3 transmit queues" in failure(desk.type(line, check=False))


@pytest.mark.vm_ci
def test_provisioning(desk):
    _, verified = desk.follow(3)
    found = states(verified)
    assert {found[name] for name in ("kernel", "address", "irq_cpu", "qdisc")} == {"applied"}
    for board in desk.boards.values():
        assert "PREEMPT_RT" in board.ssh("uname -v")


@pytest.mark.vm_ci
def test_the_firewall_is_named_with_the_commands_that_open_it(desk):
    desk.write_the_experiment(profiles="rt-isolation-prio")
    stopped = desk.type(desk.lines(5)[0], check=False)
    assert "cannot reach TCP 7470, UDP 7471 of board-b" in failure(stopped)
    advice = re.findall(r"run on (board-.):((?:\n +sudo .+)+)", stopped.output)
    assert advice
    for name, commands in set(advice):
        desk.boards[name].ssh(commands)


@pytest.mark.parametrize("both", [pytest.param(False, marks=pytest.mark.vm_ci), True])
def test_a_first_result(desk, both):
    if both:
        desk.write_the_experiment()
    _, summary, _ = desk.follow(5)
    records = read_records(desk.folder / "data/raw/first")
    assert [(r.status, r.reasons) for r in records] == [("valid", [])] * (4 if both else 2)
    assert {record.origin["kind"] for record in records} == {"emulated"}
    for text in (summary.output, (desk.folder / "first.html").read_text()):
        assert "rt-isolation-prio" in text
        assert ("no-rt-prio" in text) == both


@pytest.mark.vm_ci
def test_a_failed_boot_falls_back(desk):
    board = desk.boards["board-a"]
    release = board.ssh("uname -r")
    profile = write_profile(desk.folder, {"cmdline.init": "/bin/false"}, "rt-isolation-prio")
    line = desk.lines(3)[0].replace("rt-isolation-prio", str(profile))
    assert "keeps booting" in failure(desk.type(f"{line} --limit board-a", check=False))
    assert "Attempted to kill init" in board.console()
    assert board.ssh("uname -r") == release
    assert "init=" not in board.ssh("cat /proc/cmdline /boot/grub/*.cfg")


def test_the_tuning_holds_five_minutes_after_a_reboot(desk):
    """By then NetworkManager has given up on DHCP. board-a has just booted with no playbook."""
    uptime_s = float(desk.boards["board-b"].ssh("cat /proc/uptime").split()[0])
    time.sleep(max(0, 300 - uptime_s))
    assert states(desk.type(desk.lines(3)[1]))["address"] == "applied"
    desk.boards["board-a"].ssh("ip -brief address show eth1 | grep 198.51.100.1/24")


@pytest.mark.vm_ci
def test_restoring_gives_back_equal_boards(desk):
    desk.follow(6)
    restored = desk.state()
    for name, first in desk.first.items():  # The stressors stay, as the manual says.
        lines = restored[name]["packages"].splitlines(keepends=True)
        kept = [line for line in lines if line in first["packages"].splitlines(keepends=True)]
        assert all(re.match("stress-ng|lib", line) for line in set(lines) - set(kept))
        restored[name]["packages"] = "".join(kept)
    assert not [
        (name, what, sorted(set(text.splitlines()) ^ set(restored[name][what].splitlines())))
        for name, first in desk.first.items()
        for what, text in first.items()
        if text != restored[name][what]
    ]
