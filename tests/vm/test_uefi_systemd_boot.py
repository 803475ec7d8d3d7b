"""systemd-boot under UEFI: a trial through its one-shot entry, a fall-back, and restoring."""

import pytest

from support.tuning import failure, whole_state, write_profile

pytestmark = pytest.mark.vm

VARIABLES = "/sys/firmware/efi/efivars"
LOADER = f"""
find /boot/efi /etc/kernel -type f ! -name random-seed | sort | xargs cksum
ls {VARIABLES} | grep ^LoaderEntry
"""


def variable(guest, name):
    """Four bytes of attributes, then UTF-16. Empty if it is not set."""
    return guest.ssh(f"cat {VARIABLES}/{name}-* | tail -c +5", check=False).replace("\0", "")


def test_a_trial_a_fall_back_and_restoring(start_lab, tmp_path):
    lab = start_lab(kind="systemd-boot")
    guest = lab["client"]
    guest.ssh("systemctl is-system-running --wait", check=False)
    first = whole_state(guest), guest.ssh(LOADER)
    assert variable(guest, "LoaderInfo").startswith("systemd-boot")

    lab.playbook("provision", profile="rt-isolation", allow_reboot=True)
    assert "PREEMPT_RT" in guest.ssh("uname -v")
    assert variable(guest, "LoaderEntrySelected") == "jitterlab-trial.conf"
    assert variable(guest, "LoaderEntryDefault") == "jitterlab.conf"

    broken = write_profile(tmp_path, {"cmdline.init": "/bin/false"}, "rt-isolation")
    play = lab.playbook("provision", profile=broken, allow_reboot=True, check=False)
    assert "keeps booting" in failure(play)
    assert "Attempted to kill init" in guest.console()
    assert variable(guest, "LoaderEntrySelected") == "jitterlab.conf"
    assert variable(guest, "LoaderEntryOneShot") == ""
    assert "init=" not in guest.ssh("cat /proc/cmdline /boot/efi/loader/entries/*")
    lab.playbook("verify", profile="rt-isolation")

    lab.playbook("restore", allow_reboot=True)
    assert (whole_state(guest), guest.ssh(LOADER)) == first
