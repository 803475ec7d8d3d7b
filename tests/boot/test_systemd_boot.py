"""What is particular to systemd-boot. test_switching.py has what holds for every loader."""

import pytest

from jitterlab.errors import LabError
from jitterlab.host.boot import api
from support.boards import SystemdBoot

ENTRIES = "/boot/efi/loader/entries"


def test_an_update_during_the_trial_does_not_copy_our_arguments(roles_on):
    board, roles = roles_on(SystemdBoot)
    files = board.files()
    roles.switch("rt", ["isolcpus=1"])
    assert {"isolcpus=1", "jitterlab.trial"} <= set(board.cmdline)
    board.kernels_changed()
    own = board.read(f"{ENTRIES}/0f3a-{board.stock}.conf")
    assert "options    root=UUID=77 ro quiet\n" in own
    assert not roles.status("rt", ["isolcpus=1"])["changes"]
    roles.restore()
    assert board.files() == files


def test_the_hosts_own_command_line_file_stays(roles_on):
    board, roles = roles_on(SystemdBoot)
    board.write("/etc/kernel/cmdline", "root=UUID=77  ro quiet")
    files = board.files()
    roles.switch("rt")
    roles.restore()
    assert board.files() == files


def test_a_trial_that_never_started_is_withdrawn(roles_on):
    board, roles = roles_on(SystemdBoot, is_controller=True)
    files = board.files()
    with pytest.raises(LabError, match="sudo reboot"):
        roles.select("stock", ["skew_tick=1"], allow_controller=True)
    assert board.nvram["LoaderEntryOneShot"] == "jitterlab-trial.conf"
    roles.select(None, restore=True, allow_controller=True)
    assert not api.remove_kernels(roles.host, True)["changed"]
    assert board.files() == files


def test_an_entry_with_a_boot_counter_and_an_image_that_does_not_name_itself(roles_on):
    board, roles = roles_on(SystemdBoot)
    entry = board.path(f"{ENTRIES}/0f3a-{board.stock}.conf")
    entry.rename(entry.with_name(f"{entry.stem}+2-1.conf"))
    board.write(f"/boot/efi/0f3a/{board.stock}/linux", "MZ\0\0zimg")
    assert "no entry for the running kernel" in roles.status("rt")["obstacles"][0]
    board.path(f"/lib/modules/{board.stock}").mkdir(parents=True)
    assert roles.status("rt")["obstacles"] == []


def boot_rt_by_hand(board):
    board.add_kernel(board.rt)
    board.reboot()


def mount_read_only(board):
    line = f"efivarfs {board.variables} efivarfs ro,nosuid 0 0\n"
    board.write("/proc/mounts", board.read("/proc/mounts") + line)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (boot_rt_by_hand, "add efi=runtime"),
        (mount_read_only, "read-only"),
        (lambda board: board.remove("/usr/bin/bootctl"), "bootctl, which is not installed"),
        (lambda board: board.remove(f"{ENTRIES}/0f3a-{board.stock}.conf"), "has no entry"),
    ],
)
def test_what_cannot_be_driven_is_refused_before_any_change(roles_on, change, reason):
    board, roles = roles_on(SystemdBoot)
    change(board)
    files = board.files()
    with pytest.raises(LabError, match=reason):
        roles.select(None, ["skew_tick=1"])
    assert (board.files(), board.commands) == (files, [])


def test_a_grub_that_systemd_boot_started_is_the_loader(roles_on):
    board, roles = roles_on(SystemdBoot)
    board.write("/proc/cmdline", "BOOT_IMAGE=/vmlinuz root=UUID=77")
    board.copy("debian-12-grub.cfg", "/boot/grub/grub.cfg")
    assert roles.status("stock")["loader"] == "grub"
