"""Finding, installing and reading back kernels."""

import json

import pytest

from jitterlab.common.files import write_atomic
from jitterlab.control.boot import package_paths
from jitterlab.errors import InputError, LabError
from jitterlab.host.boot import api, kernels, packages, status
from support.boards import FILES, Debian, PiOs, Rocky, UbuntuPi

KERNEL_RT = ("kernel-rt-core", "kernel-rt-modules", "kernel-rt-modules-extra")


def system(roles_on, os_release, architecture):
    board, _ = roles_on(Debian)
    board.write("/etc/os-release", os_release.replace(";", "\n"))
    board.architecture = architecture
    return board


@pytest.mark.parametrize(
    ("os_release", "architecture", "source"),
    [
        ('ID=debian;VERSION_ID="13"', "aarch64", (("linux-image-rt-arm64",), None)),
        ('ID=ubuntu;ID_LIKE=debian;VERSION_ID="26.04"', "x86_64", (("ubuntu-realtime",), None)),
        ('ID="rhel";VERSION_ID="9.4"', "x86_64", (KERNEL_RT, "rhel-9-for-x86_64-rt-rpms")),
        ('ID="almalinux";ID_LIKE="rhel centos fedora"', "x86_64", (KERNEL_RT, "rt")),
    ],
)
def test_each_distributions_package(roles_on, os_release, architecture, source):
    assert packages.rt_source(system(roles_on, os_release, architecture)) == source


@pytest.mark.parametrize(
    ("os_release", "architecture", "remedy"),
    [
        ('ID=ubuntu;VERSION_ID="24.04"', "x86_64", "pro enable realtime-kernel --access-only"),
        ("ID=raspbian;ID_LIKE=debian", "aarch64", "only 64-bit"),
        ("ID=debian", "riscv64", "rt_kernel_package_files"),
        ("ID=arch", "x86_64", "rt_kernel_package_files"),
    ],
)
def test_where_there_is_no_package(roles_on, os_release, architecture, remedy):
    with pytest.raises(LabError, match=remedy):
        packages.rt_source(system(roles_on, os_release, architecture))


@pytest.mark.parametrize(
    ("kind", "package", "repository"),
    [
        (PiOs, "linux-image-rpi-v8-rt", None),
        (UbuntuPi, "linux-raspi-realtime", None),
        (Rocky, " ".join(KERNEL_RT), "rt"),
    ],
)
def test_what_is_ordered(roles_on, kind, package, repository):
    _, roles = roles_on(kind)
    with pytest.raises(LabError, match="jitterlab_install_packages is false"):
        roles.install(allow_install=False)
    order = roles.install()
    assert (order["packages"], order["repository"]) == (package.split(), repository)
    assert (order["installer"] == "dnf") == (kind is Rocky)
    assert roles.install()["packages"] == []


def test_check_mode_foresees_the_reboot_into_files_that_are_not_installed(roles_on):
    board, roles = roles_on(Debian)
    roles.switch("rt", ["nowatchdog"])
    board.write("/etc/os-release", "ID=arch")
    roles.host, files = roles.host._replace(check_mode=True), board.files()
    order = roles.install(files=["mine.deb"])
    assert (order["installer"], order["diff"]["after"]) == (None, {"packages": ["mine.deb"]})
    plan = roles.select("rt", ["skew_tick=1"], allow_reboot=False, package_files=["mine.deb"])
    before, after = plan["diff"]["before"], plan["diff"]["after"]
    assert plan["reboot_needed"]
    assert (before["kernel"], after["kernel"]) == (board.rt, "the new kernel")
    assert set(before["cmdline"].split()) ^ set(after["cmdline"].split()) == {
        "nowatchdog",
        "skew_tick=1",
    }
    assert board.files() == files


@pytest.mark.parametrize("journal", ["kept", "cut-short"])
def test_a_host_with_a_journal_of_the_first_release_restores(roles_on, journal):
    board, roles = roles_on(Debian)
    files, cmdline = board.files(), board.cmdline
    for name, text in json.loads((FILES / f"first-release-{journal}.json").read_text()).items():
        write_atomic(roles.host.state / name if name == "boot.json" else board.path(name), text)
    board.packages += ["rt-meta", "rt-image"] if journal == "kept" else ["linux-image-rt"]
    board.add_kernel(board.rt)
    board.reboot()
    if journal == "kept":
        assert board.release == board.rt
        assert not roles.switch("rt", ["skew_tick=1"])
    assert roles.restore()
    assert (board.cmdline, board.packages, board.files()) == (cmdline, ["base"], files)


def test_an_installation_that_fails_half_way_is_still_undone(roles_on):
    board, roles = roles_on(Debian)
    files, run = board.files(), board.run

    def disk_full(*argv, timeout=0):
        output = run(*argv)
        if "install" in argv:
            raise LabError("No space left on device")
        return output

    board.run = disk_full
    with pytest.raises(LabError, match="No space"):
        roles.install()
    roles.restore()
    assert (board.packages, board.files()) == (["base"], files)


def test_the_running_kernel_is_never_removed(roles_on):
    board, roles = roles_on(Debian)
    roles.switch("rt")
    with pytest.raises(LabError, match="restore kernel_cmdline first"):
        api.remove_kernels(roles.host, False)
    assert board.rt in board.kernels()


def test_the_choice_among_kernels():
    installed = ["6.1.0-9-amd64", "6.1.0-10-amd64", "6.1.0-11-cloud-amd64"]
    assert kernels.closest(installed, "6.1.0-9-amd64") == "6.1.0-9-amd64"
    assert kernels.closest(installed, "6.1.0-8-amd64") == "6.1.0-10-amd64"
    assert kernels.closest(installed, "6.1.0-8-rt-amd64") == "6.1.0-11-cloud-amd64"
    assert kernels.variant("5.14.0-1.el9_4.x86_64+rt") == kernels.variant("5.14.0-2.el9.x86_64+rt")


def test_the_users_files_are_checked_on_the_controller(tmp_path):
    (tmp_path / "page.deb").write_text("<html>404</html>")
    with pytest.raises(InputError, match="no file"):
        package_paths([str(tmp_path / "missing.deb")])
    with pytest.raises(InputError, match=r"not a \.deb or \.rpm"):
        package_paths([str(tmp_path / "page.deb")])


def test_files_for_another_package_manager(roles_on):
    with pytest.raises(InputError, match=r"installs \.rpm files"):
        roles_on(Rocky)[1].install(files=["linux-image.deb"])


def test_readings_come_from_the_running_kernel(roles_on):
    board, roles = roles_on(Debian)
    words = ["isolcpus=domain,managed_irq,2,3", "nohz_full=2-3", "nowatchdog"]

    def states(kernel, arguments):
        return {r["name"]: r["state"] for r in status.readings(roles.host, kernel, arguments)}

    assert set(states("rt", words).values()) == {"reboot-needed"}
    roles.switch("rt", words)
    board.write("/sys/devices/system/cpu/isolated", "\n")
    assert states("rt", words) == {
        "kernel": "applied",
        "cmdline.isolcpus": "drifted",
        "cmdline.nohz_full": "unsupported",
        "cmdline.nowatchdog": "applied",
    }
    board.write("/sys/devices/system/cpu/isolated", "2-3\n")
    board.write("/sys/devices/system/cpu/nohz_full", "2-3\n")
    assert set(states("rt", words).values()) == {"applied"}
    assert states("rt", words[:2])["cmdline.nowatchdog"] == "reboot-needed"


def test_restoring_also_removes_the_rt_kernel_that_an_upgrade_brought(roles_on):
    board, roles = roles_on(UbuntuPi)
    roles.switch("rt")
    for release in ("6.8.0-2009-raspi-realtime", "6.8.0-1009-raspi"):
        board.add_kernel(release)
        board.packages += [f"linux-image-{release}"]
    board.packages += ["vim"]
    roles.restore()
    assert board.packages == ["base", "linux-image-6.8.0-1009-raspi", "vim"]
