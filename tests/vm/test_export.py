"""Exports on a guest that has nothing else of ours."""

import subprocess

import pytest

from support.guests import running_lab
from support.lab import BIN
from support.tuning import failure, states, write_profile

pytestmark = pytest.mark.vm

ODD = "core-$(touch /pwned) `touch /pwned` 'a\"b';${HOME}"
LOOP = "[Service]\nExecStart=/bin/sleep 3000\n[Install]\nWantedBy=multi-user.target\n"
BOOT_RT = """
rt=$(cd /boot && ls vmlinuz-*-rt-*)
echo GRUB_DEFAULT=0 >/etc/default/grub.d/99-rt.cfg
mkdir /stock; for file in /boot/vmlinuz-*; do [ $file = /boot/$rt ] || mv $file /stock; done
update-grub; systemctl enable loop
"""
INSTALL = {
    "shell": "sh export/install.sh loop.service",
    "tuned": """
        apt-get update -qq; apt-get install -qy --no-install-recommends tuned
        cp -r export /etc/tuned/jitterlab-custom; tuned-adm profile jitterlab-custom
        install -D export/loop.conf /etc/systemd/system/loop.service.d/loop.conf
    """,
}


@pytest.mark.parametrize("form", INSTALL)
def test_an_export_survives_a_reboot_and_passes_both_checks(tmp_path, form):
    settings = {"sysctl.kernel.core_pattern": ODD, "sysctl.kernel.timer_migration": 0}
    profile = write_profile(tmp_path, {**settings, "cmdline.skew_tick": 1}, "rt-isolation")
    options = {"packages": ["tuned"]} if form == "tuned" else {}
    with running_lab(tmp_path, rt_installed=True, **options) as lab:
        guest = lab["client"]
        argv = [BIN / "jitterlab", "export", profile, "-i", lab.inventory, "--format", form]
        said = subprocess.check_output([*argv, "--out", tmp_path / "out"], text=True)
        assert "not exported: kernel: install and boot the rt kernel" in said
        assert "not exported: probe.socket_priority" in said
        assert not guest.ssh("ls /var/lib | grep jitterlab", check=False)
        subprocess.run(["tar", "-cf", "x.tar", "-C", "out/client", "."], cwd=tmp_path, check=True)
        guest.put(tmp_path / "x.tar", "x.tar")
        guest.ssh(
            "mkdir export; tar -xf x.tar -C export; cat >/etc/systemd/system/loop.service",
            stdin=LOOP,
        )
        assert "NOT SET  qdisc" in guest.ssh("sh export/verify.sh", check=False)
        guest.ssh(f"set -e; {BOOT_RT}\n{INSTALL[form]}")
        guest.reboot()
        guest.ssh("systemctl is-system-running --wait; sleep 10", check=False)

        shown = guest.ssh("sh export/verify.sh 2>&1; echo exit $?")
        assert shown.endswith("exit 0\n"), shown + guest.ssh("journalctl -b | tail -60")
        found = states(lab.playbook("verify", profile=profile))
        assert {name for name, state in found.items() if state != "applied"} <= {"nic.steering"}
        assert {"kernel", "qdisc", "shield", "irq_cpu", "cmdline.skew_tick"} <= found.keys()
        assert guest.ssh("cat /proc/sys/kernel/core_pattern; ls /pwned", check=False) == f"{ODD}\n"
        loop = "ps -o cls=,rtprio=,psr= $(systemctl show -p MainPID --value loop)"
        assert guest.ssh(loop).split() == ["FF", "80", "1"]

        guest.ssh("tc qdisc del dev eth1 root; echo 3 >/proc/irq/default_smp_affinity")
        shown = guest.ssh("sh export/verify.sh", check=False)
        assert {line.split()[2] for line in shown.splitlines() if "NOT SET" in line} == {
            "qdisc",
            "other_irq_cpus",
        }
        assert states(lab.playbook("verify", profile=profile, check=False))["qdisc"] == "drifted"
        if form == "shell":
            guest.ssh("sh export/install.sh --remove")
            left = "grep skew /boot/grub/grub.cfg; find /etc /usr/local -name '*jitterlab*'"
            assert not guest.ssh(left, check=False)


def test_tuneds_own_profile_is_a_level_beside_our_exports(tmp_path):
    with running_lab(tmp_path, rt_installed=True, packages=["tuned"]) as lab:
        guest = lab["client"]
        guest.ssh("apt-get update -qq; apt-get install -qy --no-install-recommends tuned")
        state = "tuned-adm active; ls /etc/tuned; cksum /etc/default/grub; uname -r"
        guest.ssh("tuned-adm profile balanced")
        first, unbooted = guest.ssh(state), write_profile(tmp_path, {"tuned": "realtime"})
        refusal = failure(lab.playbook("provision", profile=unbooted, check=False))
        assert "needs the boot arguments" in refusal
        assert "isolcpus=managed_irq,domain,1" in refusal
        assert guest.ssh(state) == first

        lab.playbook("provision", profile="tuned-realtime", allow_reboot=True)
        guest.reboot()
        assert states(lab.playbook("verify"))["tuned"] == "applied"
        assert guest.ssh("sysctl -n kernel.sched_rt_runtime_us vm.stat_interval") == "-1\n10\n"
        lab.playbook("restore", allow_reboot=True)
        assert guest.ssh(state) == first
