"""What must hold for every boot loader."""

import pytest

from jitterlab.errors import InputError, LabError
from jitterlab.host.boot import api
from jitterlab.host.boot.plan import BootPlan
from support.boards import (
    Debian,
    DebianPi,
    Extlinux,
    GeneratedExtlinux,
    PiOs,
    Rhel8,
    Rocky,
    SystemdBoot,
    SystemdBootByHand,
    Ubuntu,
    UbuntuPi,
)

ONCE = [Debian, Ubuntu, Rocky, Rhel8, PiOs, UbuntuPi, DebianPi, SystemdBoot, SystemdBootByHand]
every_loader = pytest.mark.parametrize("kind", [*ONCE, Extlinux, GeneratedExtlinux])
falling_back = pytest.mark.parametrize("kind", ONCE)
ISOLATING = ["isolcpus=domain,managed_irq,2-3", "rcu_nocb_poll"]


@every_loader
def test_to_rt_to_stock_and_back_to_the_very_same_files(roles_on, kind):
    board, roles = roles_on(kind)
    files, cmdline = board.files(), board.cmdline
    assert not roles.switch(None)

    assert roles.switch("rt", ISOLATING)
    assert not roles.switch("rt", ISOLATING)
    assert board.read("/proc/sys/kernel/panic") == "0"
    board.reboot()
    assert board.release == board.rt
    assert board.cmdline[1:] == [*cmdline[1:], *board.rt_words, *ISOLATING]
    assert not roles.status("rt", ISOLATING)["changes"]

    assert roles.switch("stock", ["skew_tick=1"])
    assert not set(ISOLATING) & set(board.cmdline)
    board.reboot()
    assert (board.release, board.cmdline) == (board.stock, [*cmdline, "skew_tick=1"])

    assert roles.restore()
    assert (board.release, board.cmdline, board.packages) == (board.stock, cmdline, ["base"])
    assert board.files() == files
    assert not roles.restore()


@falling_back
@pytest.mark.parametrize("kept", [[], ["skew_tick=1"]])
def test_installing_does_not_change_what_boots(roles_on, kind, kept):
    board, roles = roles_on(kind)
    cmdline = board.cmdline
    roles.switch(None, kept)
    roles.install()
    assert board.rt in board.kernels()
    board.reboot()
    assert (board.release, board.cmdline) == (board.stock, cmdline + kept)


@falling_back
def test_a_failed_trial_returns_to_the_old_kernel_and_the_old_arguments(roles_on, kind):
    board, roles = roles_on(kind)
    roles.switch("stock", ["skew_tick=1"])
    roles.install()
    board.reboot()
    files, cmdline = board.files(), board.cmdline
    board.fails = lambda release, _: release == board.rt
    with pytest.raises(LabError, match=r"trial boot of .* failed"):
        roles.select("rt", ISOLATING)
    assert (board.release, board.cmdline, board.files()) == (board.stock, cmdline, files)


@falling_back
def test_a_trial_that_nobody_confirms_lasts_one_boot(roles_on, kind):
    board, roles = roles_on(kind)
    files = board.files()
    roles.install()
    api.start_trial(roles.host, "rt", ISOLATING, 300)
    assert board.release == board.rt
    assert "sleep 300" in board.read("/etc/systemd/system/jitterlab-trial-boot.service")
    board.reboot()
    assert board.release == board.stock
    roles.restore()
    assert board.files() == files


@falling_back
def test_a_rerun_keeps_a_trial_that_is_still_running(roles_on, kind):
    board, roles = roles_on(kind)
    roles.install()
    api.start_trial(roles.host, "rt", ISOLATING, 300)
    assert roles.select("rt", ISOLATING, allow_reboot=False)["changed"]
    assert "systemctl stop jitterlab-trial-boot.service" in board.commands
    board.reboot()
    assert board.release == board.rt


@falling_back
def test_an_unconfirmed_trial_never_becomes_the_fall_back(roles_on, kind):
    board, roles = roles_on(kind)
    roles.install()
    api.start_trial(roles.host, "rt", ISOLATING, 300)
    board.fails = lambda _, cmdline: "broken" in cmdline
    with pytest.raises(LabError, match="failed"):
        roles.select("rt", ["broken"])
    assert board.release == board.stock


@every_loader
def test_a_profile_without_boot_settings_returns_to_the_first_boot(roles_on, kind):
    board, roles = roles_on(kind)
    cmdline = board.cmdline
    roles.switch("rt", ISOLATING)
    assert roles.status(None)["reboot_needed"]
    roles.switch(None)
    assert (board.release, board.cmdline) == (board.stock, cmdline)


@every_loader
def test_check_mode_and_a_refused_reboot_change_nothing(roles_on, kind):
    board, roles = roles_on(kind, check_mode=True)
    files = board.files()
    assert roles.switch("rt", ISOLATING)
    roles.host = roles.host._replace(check_mode=False)
    with pytest.raises(LabError, match="allow_reboot=true") as refusal:
        roles.select("stock", ISOLATING, allow_reboot=False)
    assert ("no fall-back" in str(refusal.value)) != board.falls_back
    assert (board.files(), board.commands) == (files, [])
    assert not roles.host.state.exists()


def test_an_argument_that_the_host_already_had_is_not_taken_away(roles_on):
    board, roles = roles_on(Debian)
    roles.switch("stock", ["quiet", "skew_tick=1"])
    roles.switch("stock", ["nowatchdog"])
    assert board.cmdline[-4:] == ["quiet", "nowatchdog", "panic=10", "jitterlab.trial"]


@pytest.mark.parametrize("word", ["a b", "a=$(reboot)", 'a="b"', "a;b", "", "--", "a\n", "é"])
def test_bad_arguments(roles_on, word):
    board, roles = roles_on(Debian)
    with pytest.raises(InputError, match="cannot be a kernel argument"):
        roles.select("stock", [word])
    assert not board.commands


def test_a_misspelt_kernel(roles_on):
    with pytest.raises(InputError, match="did you mean 'stock'"):
        roles_on(Debian)[1].select("stok")


def test_the_controller_needs_an_opt_in_and_reboots_by_hand(roles_on):
    board, roles = roles_on(Debian, is_controller=True)
    files, boot = board.files(), board.boot_id
    for call in (roles.install, lambda: roles.select("stock", ISOLATING)):
        with pytest.raises(LabError, match="allow_controller_tuning"):
            call()
    assert board.files() == files
    with pytest.raises(LabError, match="sudo reboot"):
        roles.select("stock", ISOLATING, allow_controller=True)
    assert board.boot_id == boot
    board.reboot()
    assert not roles.select("stock", ISOLATING, allow_controller=True)["reboot_needed"]


def test_an_unknown_loader_matters_only_when_something_has_to_change(roles_on):
    board, roles = roles_on(Debian)
    board.remove("/boot/grub/grub.cfg")
    assert not roles.switch("stock", ["quiet"])
    assert "boot loader is none of" in roles.status("rt")["obstacles"][0]
    with pytest.raises(LabError, match="boot loader is none of"):
        roles.install()


def test_arguments_given_as_one_string(roles_on):
    board, _ = roles_on(Debian)
    assert BootPlan(board, board.root, None, "a=1,2  b").arguments == ("a=1,2", "b")
