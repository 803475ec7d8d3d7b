"""A guest with systemd-networkd and a rival tuner, which hangs in the middle of a campaign."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from jitterlab.store.record import read_records
from support.lab import wait_for
from support.tuning import write_profile

pytestmark = [pytest.mark.vm, pytest.mark.timeout(1800)]

# Like TLP's own, the unit starts after ours at boot.
SET_UP = """set -e
printf '[Match]\\nName=eth1\\n[Network]\\nDHCP=ipv4\\n' >/etc/systemd/network/50-dhcp.network
cat >/usr/lib/systemd/system/tlp.service <<END
[Unit]
After=multi-user.target
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/true
[Install]
WantedBy=multi-user.target
END
cd /etc/systemd/system
printf '[Service]\\nExecStart=/bin/true\\n' >chore.service
printf '[Timer]\\nOnActiveSec=1d\\n[Install]\\nWantedBy=timers.target\\n' >chore.timer
# The guest has no coldplug, and networkd leaves a link alone until udev has seen it.
mkdir systemd-networkd.service.d && cd systemd-networkd.service.d
printf '[Service]\\nExecStartPre=+udevadm trigger -c add -s net\\n' >udev.conf
ip address flush dev eth1
systemctl enable --now systemd-networkd tlp chore.timer
sync
"""
STATE = (
    "networkctl list --no-legend eth1 | awk '{print $NF}';"
    "systemctl is-active tlp chore.timer;"
    "find /run/systemd/network /run/systemd/system -name '*jitterlab-eth1*' -o -lname /dev/null"
)
EXPERIMENT = """
probe: {mode: cycle, period: 10ms}
duration: 8s
repeats: 2
profile: custom.yml
"""
MEASURING = "ls /var/lib/jitterlab/state/spool/*/samples.bin && systemd-inhibit --list"


def test_services_stay_ours_through_a_hang_and_are_given_back(start_lab, static_probe, tmp_path):
    lab = start_lab()
    guest = lab["client"]
    guest.ssh("sh", stdin=SET_UP)
    as_found = ["configuring", "active", "active"]
    wait_for(lambda: guest.ssh(STATE, check=False).split() == as_found, "networkd", 30)
    (tmp_path / "loop.yml").write_text(EXPERIMENT)
    write_profile(tmp_path, {"power.governor": "performance", "services.chore": "stopped"})
    options = {
        "experiment": tmp_path / "loop.yml",
        "campaign": "c",
        "data_dir": tmp_path / "data",
        "responder_binary": static_probe,
        "power_cycle_command": guest.power_command(),
        "jitterlab_reconnect_seconds": 10,
        "ansible_ssh_timeout": 15,
    }
    with ThreadPoolExecutor() as pool:
        playing = pool.submit(lab.playbook, "experiment", check=False, **options)
        seen = wait_for(lambda: playing.done() or guest.ssh(MEASURING, check=False), "a cell", 900)
        assert not playing.done(), playing.result().output
        guest.power("pause")
        output = playing.result().output
    print(output)
    assert "campaign c is measuring" in seen
    assert "1 of 2 runs valid, 1 invalid" in output
    hung, later = sorted(read_records(tmp_path / "data/raw/c"), key=lambda record: record.status)
    assert hung.reasons == ["client: the host hung during the cell, and was power-cycled"]
    for record in (hung, later):
        before = record.proof["client"]["before"]
        states = {reading["name"]: reading["state"] for reading in before["settings"]}
        ours = ("address", "services.tlp", "services.chore")
        assert [states[name] for name in ours] == ["applied"] * 3
        assert before["rivals"] == []
    assert guest.ssh(STATE, check=False).split()[:3] == ["unmanaged", "inactive", "inactive"]
    assert "jitterlab" not in guest.ssh("systemd-inhibit --list")

    lab.playbook("restore")
    assert guest.ssh(STATE, check=False).split() == as_found
