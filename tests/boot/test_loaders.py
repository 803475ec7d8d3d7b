"""What is particular to one boot loader."""

import gzip

import pytest

from jitterlab.errors import LabError
from jitterlab.host.boot.loaders import block, detect
from jitterlab.host.tuning.api import preflight
from support.boards import Debian, DebianPi, Extlinux, PiOs, Rocky, UbuntuPi, image


@pytest.mark.parametrize(
    ("mounts", "falls_back"),
    [
        ("/dev/mapper/vg-root / ext4 rw 0 0", False),
        ("/dev/mapper/vg-root / ext4 rw 0 0\n/dev/sda2 /boot ext4 rw 0 0", True),
        ("/dev/sda1 / ext4 rw 0 0\n/dev/md0 /boot ext4 rw 0 0", False),
        ("/dev/sda1 / btrfs rw 0 0\n/dev/sda2 /boot/efi vfat rw 0 0", False),
        ("/dev/sda1 / ext4 rw 0 0\n/dev/md0 /bo ext4 rw 0 0", True),
    ],
)
@pytest.mark.parametrize("kind", [Debian, Rocky])
def test_grub_falls_back_only_where_it_can_write(roles_on, kind, mounts, falls_back):
    board, roles = roles_on(kind)
    board.write("/proc/mounts", mounts)
    status = roles.status("rt")
    assert (status["can_fall_back"], not status["warnings"]) == (falls_back, falls_back)
    roles.switch("rt")
    assert board.release == board.rt
    assert ("jitterlab.trial" in board.cmdline) == falls_back


def test_the_users_custom_grub_entries_stay(roles_on):
    board, roles = roles_on(Debian)
    custom = "menuentry 'memtest' {\n\tlinux16 /memtest\n}"
    board.write("/boot/grub/custom.cfg", custom)
    roles.switch("rt")
    assert board.read("/boot/grub/custom.cfg") == custom


def test_a_later_drop_in_that_overrides_ours_is_reported(roles_on):
    board, roles = roles_on(Debian)
    board.write("/etc/default/grub.d/zzz.cfg", "GRUB_DEFAULT=0\n")
    with pytest.raises(LabError, match="overrides our choice"):
        roles.install()
    assert board.packages == ["base"]


def test_a_default_that_an_upgrade_took_is_taken_back_without_a_reboot(roles_on):
    board, roles = roles_on(Rocky)
    roles.switch("rt")
    board.remove("/etc/kernel/install.d/99-zz-jitterlab.install")  # The first release wrote none.
    board.add_kernel("5.14.0-570.30.1.el9_6.x86_64")
    assert roles.select("rt", allow_reboot=False)["changed"]
    board.reboot()
    assert board.release == board.rt


def test_bls_needs_a_saved_default(roles_on):
    board, roles = roles_on(Rocky)
    board.write("/etc/default/grub", "GRUB_DEFAULT=0\nGRUB_ENABLE_BLSCFG=true\n")
    assert "GRUB_DEFAULT=saved" in roles.status("rt")["obstacles"][0]


@pytest.mark.parametrize(
    ("kind", "sample"), [(PiOs, "raspberry-pi-os.txt"), (UbuntuPi, "ubuntu-rpi4-turtlebot4.txt")]
)
def test_real_pi_command_lines(roles_on, repo, kind, sample):
    path = repo.parent / "shared" / "samples" / "cmdline" / sample
    if not path.exists():
        pytest.skip("the samples are not here")
    board, roles = roles_on(kind)
    board.write("/boot/firmware/cmdline.txt", path.read_bytes())
    roles.switch("rt", ["isolcpus=3"])
    assert board.read("/boot/firmware/cmdline.txt") == path.read_text()
    ours = board.read("/boot/firmware/jitterlab-cmdline.txt")
    assert ours == f"{path.read_text().strip()} isolcpus=3\n"


@pytest.mark.parametrize("kind", [PiOs, UbuntuPi])
def test_pi_files_saved_on_windows(roles_on, kind):
    board, roles = roles_on(kind)
    config = board.path("/boot/firmware/config.txt")
    config.write_bytes(b"# caf\xe9\r\n" + config.read_bytes().strip().replace(b"\n", b"\r\n"))
    board.write("/boot/firmware/cmdline.txt", "\ufeffroot=/dev/sda2 rootwait\r\n\r\n")
    files = board.files()
    roles.switch("rt", ["isolcpus=3"])
    board.reboot()
    assert board.cmdline[1:] == ["root=/dev/sda2", "rootwait", "isolcpus=3"]
    roles.restore()
    assert board.files() == files


def test_an_edit_of_cmdline_txt_is_picked_up_by_the_next_run(roles_on):
    board, roles = roles_on(PiOs)
    roles.switch("rt", ["isolcpus=3"])
    board.write("/boot/firmware/cmdline.txt", "root=/dev/sda2\n")
    assert roles.switch("rt", ["isolcpus=3"])
    assert board.read("/boot/firmware/jitterlab-cmdline.txt") == "root=/dev/sda2 isolcpus=3\n"


def test_someone_elses_tryboot_is_left_alone(roles_on):
    board, roles = roles_on(PiOs)
    board.write("/boot/firmware/tryboot.txt", "kernel=mine.img\n")
    assert "someone else's" in roles.status("rt")["warnings"][0]
    roles.switch("rt")
    assert board.read("/boot/firmware/tryboot.txt") == "kernel=mine.img\n"


def test_a_pi_with_its_own_boot_sets_is_refused(roles_on):
    board, roles = roles_on(UbuntuPi)
    board.write("/boot/firmware/config.txt", "[all]\nos_prefix=current/\n")
    assert "os_prefix" in roles.status("rt")["obstacles"][0]


def test_provisioning_says_that_there_is_no_fall_back_when_it_asks_to_reboot(roles_on):
    board, roles = roles_on(Extlinux)
    files = board.files()
    request = {"name": "rt", "settings": {"kernel": "rt"}, "section": None, "context": {}}
    with pytest.raises(LabError, match="allow_reboot=true; no fall-back, since extlinux"):
        preflight(roles.host, request, allow_reboot=False, package_files=[])
    assert board.files() == files


def test_without_fall_back_a_boot_of_the_wrong_entry_is_undone(roles_on):
    """As when someone picks the old entry at the console after the new one hung."""
    board, roles = roles_on(Extlinux)
    load, first = board.load, board.load()
    board.load = lambda: first
    with pytest.raises(LabError, match="failed"):
        roles.switch("rt", ["isolcpus=3"])
    assert load() == first


@pytest.mark.parametrize("text", ["", "a", "a\n", "kernel=x\n\n", "a\r\n kernel=x\r\n"])
def test_a_block_comes_out_without_a_trace(text):
    edited = block.add(text, ["kernel=y"], "kernel=")
    assert [line for line in edited.splitlines() if line.strip()[:7] == "kernel="] == ["kernel=y"]
    assert block.add(edited, ["kernel=y"], "kernel=") == edited
    assert block.strip(edited) == text
    assert block.strip(edited + "later\n").split() == [*text.split(), "later"]


def test_a_pi_kernel_placed_by_hand_stays_the_one_to_fall_back_to(roles_on):
    board, roles = roles_on(PiOs)
    for name in ("mine.img", "mine.cpio"):
        board.write(f"/boot/firmware/{name}", "6.6.31-v8+")
    board.write("/boot/firmware/config.txt", "kernel=mine.img\ninitramfs mine.cpio followkernel\n")
    board.reboot()
    files = board.files()
    roles.switch("stock", ["isolcpus=3"])
    assert (board.release, "isolcpus=3" in board.cmdline) == ("6.6.31-v8+", True)
    roles.switch("rt")
    assert board.release == board.rt
    roles.restore()
    assert (board.release, board.files()) == ("6.6.31-v8+", files)


def test_a_running_kernel_that_the_menu_lacks_is_no_fall_back(roles_on):
    board, roles = roles_on(Debian)
    board.write("/proc/sys/kernel/osrelease", "6.9.0-kexec")
    assert "no entry for the running kernel" in roles.status("rt")["obstacles"][0]


def test_a_command_line_file_named_in_an_included_file(roles_on):
    """Ubuntu 18.04 laid its files out so, and upgrades keep them."""
    board, roles = roles_on(UbuntuPi)
    config = board.read("/boot/firmware/config.txt").replace("cmdline=cmdline.txt\n", "")
    board.write("/boot/firmware/config.txt", f"{config}\ninclude syscfg.txt\n")
    board.write("/boot/firmware/syscfg.txt", "include nobtcfg.txt\ninclude absent.txt\n")
    board.write("/boot/firmware/nobtcfg.txt", "cmdline=nobtcmd.txt\n")
    board.write("/boot/firmware/nobtcmd.txt", "root=LABEL=writable\n")
    board.reboot()
    files = board.files()
    roles.switch("rt", ["isolcpus=3"])
    board.reboot()
    assert (board.release, board.cmdline[1:]) == (board.rt, ["root=LABEL=writable", "isolcpus=3"])
    roles.restore()
    assert board.files() == files


@pytest.mark.parametrize(
    ("line", "reason"),
    [("os_prefix=rt/", "os_prefix"), ("initramfs mine followkernel", "move the initramfs line")],
)
def test_what_an_included_file_may_not_set(roles_on, line, reason):
    board, roles = roles_on(PiOs)
    board.write("/boot/firmware/config.txt", "include mine.txt\n")
    board.write("/boot/firmware/mine.txt", f"{line}\ninclude config.txt\n")
    assert reason in roles.status("rt")["obstacles"][0]


def test_a_config_txt_that_raspi_firmware_wrote_anew_is_taken_back(roles_on):
    board, roles = roles_on(DebianPi)
    roles.switch("stock", ["isolcpus=3"])
    board.kernels_changed()
    assert roles.select("stock", ["isolcpus=3"], allow_reboot=False)["changed"]
    board.reboot()
    assert board.cmdline[-1] == "isolcpus=3"


def test_a_jetson_that_was_found_on_its_rt_kernel(roles_on):
    board, roles = roles_on(Extlinux)
    name = "/boot/extlinux/extlinux.conf"
    board.write(name, board.read(name).replace("DEFAULT primary", "DEFAULT real-time"))
    board.reboot()
    files = board.files()
    roles.switch("stock")
    assert board.release == board.stock
    roles.restore()
    assert (board.release, board.files()) == (board.rt, files)


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("named", ["/boot/Image.rt", "/Image.rt", "../Image.rt"])
def test_an_image_is_found_and_read_for_its_release(roles_on, named, pack):
    board, _ = roles_on(Extlinux)
    name = "/boot/extlinux/extlinux.conf"
    board.write(name, board.read(name).replace("/boot/Image.real-time", named))
    board.write("/boot/Image.rt", pack(image("6.6.1-rt15").encode()))
    assert detect(board).releases() == [board.stock, "6.6.1-rt15"]


@pytest.mark.parametrize("content", [b"", b"zImage", gzip.compress(bytes(999), mtime=0)[:20]])
def test_of_images_that_do_not_tell_only_the_default_is_known(roles_on, content):
    board, _ = roles_on(Extlinux)
    for name in ("/boot/Image", "/boot/Image.real-time"):
        board.write(name, content)
    assert detect(board).releases() == [board.stock]
