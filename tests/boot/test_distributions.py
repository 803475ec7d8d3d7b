"""What distributions' packages and hooks do to a host whose kernel we change."""

import pytest

from jitterlab.common.catalog.tools import packages_of
from jitterlab.errors import LabError
from jitterlab.host.boot import api, dkms, kernels, packages, secure, status
from support.boards import Debian, PiOs, Rhel8, Rocky, SystemdBoot

TREE = "/boot/firmware/bcm2711-rpi-4-b.dtb"
BUILT = "linux-image-6.12.1-jitterlab-rt-5845fba3-fcae.deb"
CPU = "/sys/devices/system/cpu"


def test_a_pi_falls_back_with_its_own_device_trees(roles_on):
    board, roles = roles_on(PiOs)
    roles.install()
    overlays = sorted(path.name for path in board.path("/boot/firmware/overlays").iterdir())
    assert (board.read(TREE), overlays) == (board.stock, [f"of-{board.stock}.dtbo", "vc4.dtbo"])
    board.write("/proc/sys/kernel/osrelease", "6.6.74+rpt-rpi-v8")
    assert "device trees of 6.6.74" in roles.status("rt")["warnings"][0]


@pytest.mark.parametrize("upgrade", [None, "6.12.60+rpt-rpi-v8"])
def test_device_trees_after_an_installation_that_was_cut_short(roles_on, upgrade):
    board, roles = roles_on(PiOs)
    api.journal_installation(roles.host, "open", "rt", [], False)
    board.add_kernel(board.rt)
    if upgrade:
        board.add_kernel(upgrade)
        board.write("/proc/sys/kernel/osrelease", upgrade)
    api.remove_kernels(roles.host, False)
    assert board.read(TREE) == (upgrade or board.stock)
    assert not any(roles.host.state.iterdir())


def test_a_pi_without_cpufreq_is_told_of_its_idle_clock(roles_on):
    board, roles = roles_on(PiOs)
    assert "idle clock" in roles.status("rt", ["cpufreq.off=1"])["warnings"][0]
    roles.switch("rt", ["cpufreq.off=1"])
    assert "idle clock" in status.readings(roles.host, None, ["cpufreq.off=1"])[0]["note"]
    config = "/boot/firmware/config.txt"
    board.write(config, "force_turbo=1\n" + board.read(config))
    assert roles.status("rt", ["cpufreq.off=1"])["warnings"] == []


@pytest.mark.parametrize("kind", [Rocky, Rhel8])
def test_a_stock_update_does_not_take_the_default(roles_on, kind):
    board, roles = roles_on(kind)
    roles.switch("rt", ["skew_tick=1"])
    board.add_kernel(board.stock.replace(".el", ".9.el"))
    board.reboot()
    assert (board.release, board.cmdline[-1]) == (board.rt, "skew_tick=1")
    own = board.read("/etc/kernel/cmdline").split()  # Or new entries would get the running words.
    assert own == (board.cmdline[1:-1] if kind is Rocky else [])


def test_restoring_when_updates_have_removed_the_first_default(roles_on):
    board, roles = roles_on(Rocky)
    roles.switch("rt")
    board.add_kernel(newer := "5.14.0-570.12.1.el9_6.x86_64")
    board.remove(f"/boot/vmlinuz-{board.stock}")
    board.remove(f"/boot/loader/entries/0f3a-{board.stock}.conf")
    roles.restore()
    board.reboot()
    assert board.release == newer


def test_programs_whose_package_differs_between_el8_and_el9():
    assert packages_of(["cyclictest", "tc"], "redhat") == ["/usr/bin/cyclictest", "iproute-tc"]


def ubuntu(roles_on, version, release):
    board, _ = roles_on(Debian)
    board.write("/etc/os-release", f'ID=ubuntu\nVERSION_ID="{version}"\n')
    board.write("/etc/apt/sources.list.d/ubuntu-realtime-kernel.list", "")
    board.write("/proc/sys/kernel/osrelease", release)
    return board


@pytest.mark.parametrize(
    ("version", "release", "package"),
    [
        ("22.04", "5.15.0-130-generic", "ubuntu-realtime"),
        ("22.04", "6.8.0-52-generic", "linux-realtime-hwe-22.04"),
        ("24.04", "6.8.0-52-generic", "ubuntu-realtime"),
        ("24.04", "6.14.0-29-generic", "linux-realtime-hwe-24.04"),
        ("24.04", "6.8.0-1004-raspi", "linux-raspi-realtime"),
    ],
)
def test_ubuntus_rt_kernel_follows_the_running_one(roles_on, version, release, package):
    assert packages.rt_source(ubuntu(roles_on, version, release)).packages == (package,)


@pytest.mark.parametrize(
    ("release", "reason"),
    [
        ("5.15.0-1061-raspi", "from 24.04"),
        ("5.15.148-tegra", "not for a Jetson"),
        ("5.15.0-1030-nvidia-tegra-igx", "not for a Jetson"),
    ],
)
def test_boards_that_ubuntus_kernel_would_not_boot(roles_on, release, reason):
    with pytest.raises(LabError, match=reason):
        packages.rt_source(ubuntu(roles_on, "22.04", release))


def test_an_older_series_is_pointed_out(roles_on):
    board, roles = roles_on(Debian)
    roles.install()
    assert roles.status("rt")["warnings"] == []
    board.write("/proc/sys/kernel/osrelease", "6.12.0-1-amd64")
    assert "older series than 6.12.0-1-amd64" in roles.status("rt")["warnings"][0]


def test_variants_outlast_upgrades():
    families = [
        ("6.12.57+deb13-rt-amd64", "6.12.74+deb13+1-rt-amd64"),
        ("6.12.57+deb13-amd64", "6.12.74+deb13+1-amd64"),
        ("6.12.0-55.9.1.el10_0.x86_64+rt", "6.12.0-124.8.1.el10_1.x86_64+rt"),
        ("6.12.0-55.el10.x86_64", "6.12.0-124.8.1.el10_1.x86_64"),
        ("5.14.0-362.24.1.el9_3.x86_64", "5.14.0-362.24.1.el9_3.0.1.x86_64"),
        ("4.18.0-305.rt7.72.el8.x86_64", "4.18.0-553.5.1.rt7.346.el8_10.x86_64"),
        ("6.1.0-rpi7-rpi-v8", "6.12.47+rpt-rpi-v8"),
        ("6.6.74+rpt-rpi-v8-rt", "6.12.47+rpt-rpi-v8-rt"),
    ]
    assert all(kernels.variant(one) == kernels.variant(other) for one, other in families)
    assert len({kernels.variant(one) for one, _ in families}) == len(families)


def test_restoring_removes_debians_second_upload_of_the_rt_kernel(roles_on):
    class Trixie(SystemdBoot):
        stock, rt = "6.12.57+deb13-amd64", "6.12.57+deb13-rt-amd64"

    board, roles = roles_on(Trixie)
    roles.switch("rt")
    board.add_kernel(upgrade := "6.12.74+deb13+1-rt-amd64")
    board.packages.append(f"linux-image-{upgrade}")
    roles.restore()
    assert board.packages == ["base"]


@pytest.mark.parametrize(
    ("word", "isolated", "state"),
    [
        ("isolcpus=2-N", "2-3", "applied"),
        ("isolcpus=domain,2-N", "", "drifted"),
        ("isolcpus=4-N", "", "drifted"),
        ("isolcpus=N", "", "drifted"),
        ("isolcpus=1-3:1/2", "1,3", "applied"),
        ("isolcpus=1-3:1/2", "", "drifted"),
        ("isolcpus=domian,3", "", "drifted"),
        ("isolcpus=nohz,3", "", "drifted"),
        ("nohz_full=N", "3", "applied"),
        ("nohz_full=all", "1-3", "drifted"),
    ],
)
def test_cpu_lists_are_read_as_the_kernel_reads_them(roles_on, word, isolated, state):
    board, roles = roles_on(Debian)
    for name, text in (("possible", "0-3"), ("isolated", isolated), ("nohz_full", isolated)):
        board.write(f"{CPU}/{name}", text)
    board.write("/proc/cmdline", word)
    assert status.readings(roles.host, None, [word])[0]["state"] == state


def test_interrupts_on_the_isolated_cpus_are_pointed_out(roles_on):
    board, roles = roles_on(Debian)
    board.write(f"{CPU}/possible", "0-3")
    assert roles.status(None, ["isolcpus=domain,2-N", "irqaffinity=0-1"])["warnings"] == []
    assert roles.status(None, ["isolcpus=domain,2-N", "irqaffinity=0-2"])["warnings"] == [
        "irqaffinity=0-2 sends interrupts to the isolated CPU 2"
    ]


def install_with_dkms(board, name, release, file):
    """As dkms 3.0 lays it out."""
    board.write(f"/var/lib/dkms/{name}/1.0/{release}/x86_64/module/{file}", "")
    board.path(f"/var/lib/dkms/{name}/kernel-{release}-x86_64").symlink_to(f"1.0/{release}/x86_64")


def test_dkms_modules_that_the_new_kernel_would_lack(roles_on):
    board, roles = roles_on(Debian)
    board.write("/var/lib/dkms/mok.pub", "")
    install_with_dkms(board, "realtek-r8126", board.stock, "r8126-x.ko.xz")
    install_with_dkms(board, "unused", board.stock, "unused.ko")
    board.write("/sys/module/r8126_x/refcnt", "0")
    board.path("/sys/class/net/eno1/device/driver").mkdir(parents=True)
    board.path("/sys/class/net/eno1/device/driver/module").symlink_to(
        board.path("/sys/module/r8126_x")
    )
    assert dkms.modules(board) == [
        ("realtek-r8126", [board.stock], True, ["eno1"]),
        ("unused", [board.stock], False, []),
    ]
    assert roles.status("stock", ["skew_tick=1"])["warnings"] == []
    (before,) = roles.status("rt")["warnings"]
    assert "realtek-r8126, which drives eno1, will be missing" in before
    assert roles.install()["cautions"] == [before]
    assert f"dkms autoinstall -k {board.rt}" in roles.status("rt")["warnings"][0]
    install_with_dkms(board, "realtek-r8126", board.rt, "r8126-x.ko.xz")
    assert roles.status("rt")["warnings"] == []


def test_secure_boot_refuses_a_built_kernel_before_any_change(roles_on):
    board, roles = roles_on(Debian)
    variables = "/sys/firmware/efi/efivars"
    assert secure.secure_boot(board) is False
    board.write("/sys/firmware/efi/systab", "")
    assert secure.secure_boot(board) is None
    board.write("/sys/kernel/security/lockdown", "none [integrity] confidentiality\n")
    assert "seems to be on" in status.status(roles.host, "rt", [], [BUILT])["warnings"][0]

    board.write(f"{variables}/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", b"\6\0\0\0\1")
    files = board.files()
    with pytest.raises(LabError, match="Secure Boot is on, and would refuse"):
        roles.install(files=[BUILT])
    assert (board.files(), board.commands) == (files, [])
    assert "needs a signature" in status.status(roles.host, "rt", [], ["a.deb"])["warnings"][0]
    assert roles.status("rt")["warnings"] == []

    board.write(f"{variables}/MokSBStateRT-605dab50-e046-4300-abb6-3dd810dd8b23", b"\6\0\0\0\1")
    assert status.status(roles.host, "rt", [], [BUILT])["obstacles"] == []
