"""Machines that are only a folder.

Each has a model of its boot loader, which reads the files as that loader's manual says and fills
in /proc, and of its package manager. The models share no code with jitterlab.host.boot.
"""

import fnmatch
import re
import shutil
import subprocess
import uuid
from pathlib import Path

from jitterlab.errors import LabError
from jitterlab.host.boot.machine import Machine

FILES = Path(__file__).resolve().parents[1] / "boot" / "files"


class Board(Machine):
    architecture = "x86_64"
    os_release = 'ID=debian\nVERSION_ID="12"\n'
    manager = "apt-get"
    stock = rt = ""
    falls_back = True
    rt_words = ()
    """What the loader needs on an RT kernel's command line."""

    def __init__(self, root):
        super().__init__(root)
        self.commands, self.packages = [], ["base"]
        self.fails = lambda release, cmdline: False
        self.write("/etc/os-release", self.os_release)
        self.write(f"/usr/bin/{self.manager}", "")
        self.write("/proc/mounts", "/dev/sda1 / ext4 rw 0 0\n")
        self.path("/run/systemd/system").mkdir(parents=True)
        self.path("/etc/systemd/system").mkdir(parents=True)
        self.set_up()
        self.add_kernel(self.stock)
        self.reboot()

    def copy(self, sample, name):
        self.write(name, (FILES / sample).read_bytes())

    def files(self):
        tops = (self.path("/boot"), self.path("/etc"))
        return {p: p.is_file() and p.read_bytes() for top in tops for p in top.rglob("*")}

    def reboot(self, *arguments):
        release, cmdline = self.load(*arguments)
        if self.fails(release, cmdline):
            assert "panic=10" in cmdline.split(), "the board hangs"
            release, cmdline = self.load()
        realtime = re.search(r"rt$|rt-|\.rt\d|realtime", release)
        preemption = "PREEMPT_RT" if realtime else "PREEMPT_DYNAMIC"
        self.write("/proc/sys/kernel/osrelease", release + "\n")
        self.write("/proc/sys/kernel/version", f"#1 SMP {preemption}\n")
        self.write("/proc/sys/kernel/random/boot_id", str(uuid.uuid4()))
        self.write("/proc/sys/kernel/panic", "10" if "panic=10" in cmdline else "0")
        self.write("/proc/cmdline", cmdline + "\n")

    def add_kernel(self, release):
        self.write(f"/boot/vmlinuz-{release}", release)
        self.kernels_changed()

    def kernels(self):
        """Newest first; RT sorts before stock, as it does in Debian's menus."""
        return sorted((p.read_text() for p in self.path("/boot").glob("vmlinuz-*")), reverse=True)

    def run(self, *argv, timeout=0):
        self.commands.append(" ".join(argv))
        if argv[0] in ("dpkg-query", "rpm") and argv[1] in ("-Wf", "-qa"):
            return "".join(f"{'installed' if '-Wf' in argv else n} {n}\n" for n in self.packages)
        if "install" in argv:
            self.packages += ["rt-meta", "rt-image"]
            self.add_kernel(self.rt)
        elif "--purge" in argv or "--erase" in argv:
            self.packages = [name for name in self.packages if name not in argv]
            self.remove(f"/boot/vmlinuz-{self.rt}")
            self.kernels_changed()
        elif argv[0] == "update-grub":
            self.kernels_changed()
        return ""

    def once(self, environment):
        """GRUB's next_entry, which it clears as it boots."""
        text = self.read(environment)
        assert len(text) == 1024
        found = re.search(r"next_entry=(.+)", text)
        self.write(environment, re.sub("next_entry=.*", "next_entry=", text).ljust(1024, "#"))
        return found and found[1]


class Debian(Board):
    stock, rt = "6.1.0-59-amd64", "6.1.0-59-rt-amd64"
    own_words = "quiet"

    def generated(self):
        return (FILES / "debian-12-grub.cfg").read_text()

    def set_up(self):
        self.write("/usr/sbin/update-grub", "")
        self.path("/etc/default/grub.d").mkdir(parents=True)
        self.write("/boot/grub/grubenv", "# GRUB Environment Block\n".ljust(1024, "#"))

    def kernels_changed(self):
        """update-grub: the real tool's output, with what a real shell reads from the drop-ins."""
        script = (
            'GRUB_DEFAULT=0 GRUB_CMDLINE_LINUX_DEFAULT=$1; for f in "$0"/*.cfg; do '
            '[ -e "$f" ] && . "$f"; done; echo "$GRUB_DEFAULT"; echo "$GRUB_CMDLINE_LINUX_DEFAULT"'
        )
        folder = self.path("/etc/default/grub.d")
        default, words = subprocess.check_output(
            ["sh", "-c", script, folder, self.own_words], text=True
        ).splitlines()
        text = self.generated()
        text = re.sub(r'set default="[^$].*"', f'set default="{default}"', text)
        text = text.replace(f" {self.own_words}", f" {words}")
        if self.rt not in self.kernels():
            text = re.sub(rf"(?s)\tmenuentry [^\n]*{self.rt}.*?\n\t}}\n", "", text)
            text = text.replace(self.rt, self.stock)
        self.write("/boot/grub/grub.cfg", text)

    def load(self):
        text = self.read("/boot/grub/grub.cfg") + self.read("/boot/grub/custom.cfg")
        entry = self.once("/boot/grub/grubenv") or re.search(r'set default="([^$].*)"', text)[1]
        name = "" if entry == "0" else entry.rpartition(">")[2]
        line = re.search(rf"menuentry .*{name}.*\n(?s:.*?)\slinux\s+(\S+vmlinuz-(\S+)) (.*)", text)
        return line[2], f"BOOT_IMAGE={line[1]} {line[3]}"


class Ubuntu(Debian):
    os_release = 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="26.04"\n'
    stock, rt = "4.10.0-40-generic", "4.10.0-42-realtime"
    own_words = "quiet splash"

    def generated(self):
        return (FILES / "ubuntu-16.04-grub.cfg").read_text().replace("4.10.0-42-generic", self.rt)

    def load(self):
        """In text mode, $vt_handoff is empty."""
        image, cmdline = super().load()
        return image.removesuffix(".efi.signed"), cmdline.replace(" $vt_handoff", "")


class Rocky(Board):
    """With the files of RHEL 9, which Rocky Linux rebuilds."""

    os_release = 'ID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.5"\n'
    manager = "dnf"
    stock, rt = "5.14.0-503.11.1.el9_5.x86_64", "5.14.0-503.11.1.el9_5.x86_64+rt"
    sample = "rhel-9"
    environment = "/boot/grub2/grubenv"

    def set_up(self):
        self.write("/etc/default/grub", "GRUB_DEFAULT=saved\nGRUB_ENABLE_BLSCFG=true\n")
        self.copy("rhel-9-rescue.conf", "/boot/loader/entries/0f3a-0-rescue.conf")
        self.copy(f"{self.sample}-grubenv", self.environment)
        self.path("/etc/kernel/install.d").mkdir(parents=True)

    def add_kernel(self, release):
        """20-grub.install makes a new kernel the default. A real shell runs the later plugins."""
        super().add_kernel(release)
        self.save_entry(f"0f3a-{release}")
        for plugin in self.path("/etc/kernel/install.d").glob("*.install"):
            assert plugin.name > "20-grub.install"
            assert plugin.stat().st_mode & 0o100
            text = plugin.read_text().replace(" /boot/", f" {self.root}/boot/")
            argv = ["bash", "-c", f'grub2-editenv() {{ echo "$3"; }}\n{text}', "-", "add", release]
            if assigned := subprocess.check_output(argv, text=True).strip():
                self.save_entry(assigned.removeprefix("saved_entry="))

    def save_entry(self, name):
        text = re.sub("saved_entry=.*", f"saved_entry={name}", self.read(self.environment))
        self.write(self.environment, text.rstrip("#").ljust(1024, "#"))

    def kernels_changed(self):
        self.remove(f"/boot/loader/entries/0f3a-{self.rt}.conf")
        entry = (FILES / f"{self.sample}-entry.conf").read_text()
        for release in self.kernels():
            name = f"/boot/loader/entries/0f3a-{release}.conf"
            self.write(name, entry.replace(self.stock, release))

    def load(self):
        variables = dict(re.findall(r"(?m)^(\w+)=(.*)", self.read(self.environment)))
        name = self.once(self.environment) or variables["saved_entry"]
        entry = self.read(f"/boot/loader/entries/{name}.conf")
        fields = dict(line.split(" ", 1) for line in entry.splitlines())
        options = re.sub(r"\$(\w+)", lambda found: variables[found[1]], fields["options"])
        release = self.read("/boot" + fields["linux"])
        return release, f"BOOT_IMAGE=(hd0,gpt2){fields['linux']} {options}"


class Rhel8(Rocky):
    """Its entries take their arguments from grubenv, which under UEFI is a link."""

    os_release = 'ID="rhel"\nID_LIKE="fedora"\nVERSION_ID="8.4"\n'
    stock, rt = "4.18.0-305.el8.x86_64", "4.18.0-305.rt7.72.el8.x86_64"
    sample = "rhel-8"

    def set_up(self):
        self.path("/boot/grub2").mkdir(parents=True)
        self.path(self.environment).symlink_to("../efi/EFI/redhat/grubenv")
        super().set_up()


class SystemdBoot(Board):
    """Debian's kernel-install. As there, the RT kernel hides the UEFI variables by default."""

    stock, rt = Debian.stock, Debian.rt
    esp, token = "/boot/efi", "0f3a"
    rt_words = ("efi=runtime",)
    variables = "/sys/firmware/efi/efivars"

    def set_up(self):
        self.nvram = {}
        self.write("/usr/bin/bootctl", "")
        self.write("/proc/mounts", f"/dev/sda2 / ext4 rw 0 0\n/dev/sda1 {self.esp} vfat rw 0 0\n")
        self.write("/proc/cmdline", "root=UUID=77 ro quiet")
        self.path("/etc/kernel").mkdir()
        self.path(self.variables).mkdir(parents=True)

    def files(self):
        return super().files() | self.nvram

    def kernels_changed(self):
        shutil.rmtree(self.path(f"{self.esp}/{self.token}"), ignore_errors=True)
        self.remove(f"{self.esp}/loader/entries/{self.token}-{self.rt}.conf")
        words = self.read("/etc/kernel/cmdline").split() or self.cmdline
        options = " ".join(word for word in words if not word.startswith("initrd="))
        for release in self.kernels():
            folder = f"/{self.token}/{release}"
            self.write(f"{self.esp}{folder}/linux", x86_image(release))
            self.write(
                f"{self.esp}/loader/entries/{self.token}-{release}.conf",
                f"title      Debian GNU/Linux 12 (bookworm)\nversion    {release}\n"
                f"machine-id {self.token}\nsort-key   debian\noptions    {options}\n"
                f"linux      {folder}/linux\ninitrd     {folder}/initrd.img-{release}\n",
            )

    def run(self, *argv, timeout=0):
        if argv[0] == "bootctl":
            if not any(self.path(self.variables).iterdir()):
                raise LabError("Not booted with a supported boot loader.")
            name = {"set-default": "LoaderEntryDefault", "set-oneshot": "LoaderEntryOneShot"}
            self.nvram[name[argv[1]]] = argv[2]
            self.nvram = {name: value for name, value in self.nvram.items() if value}
            self.show(self.nvram | self.volatile)
        return super().run(*argv)

    def show(self, variables):
        for path in self.path(self.variables).iterdir():
            path.unlink()
        for name, value in variables.items():
            file = f"{self.variables}/{name}-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"
            self.write(file, b"\7\0\0\0" + f"{value}\0".encode("utf-16-le"))

    def load(self):
        texts = {p.name: p.read_text() for p in self.path(f"{self.esp}/loader/entries").iterdir()}
        menu = sorted(texts, key=lambda name: ("sort-key" in texts[name], name), reverse=True)
        patterns = [self.nvram.pop("LoaderEntryOneShot", ""), self.nvram.get("LoaderEntryDefault")]
        patterns += [self.read(f"{self.esp}/loader/loader.conf").removeprefix("default "), "*"]
        name = next(name for pattern in patterns for name in fnmatch.filter(menu, pattern or ""))
        rows = [line.split(None, 1) for line in texts[name].splitlines() if line.strip()]
        fields = {key: " ".join(row[1] for row in rows if row[0] == key) for key, *_ in rows}
        release = self.read(self.esp + fields["linux"])[0x300:].split()[0]
        self.volatile = {"LoaderInfo": "systemd-boot 252", "LoaderEntrySelected": name}
        hidden = release == self.rt and "efi=runtime" not in fields["options"].split()
        self.show({} if hidden else self.nvram | self.volatile)
        initrd = fields["initrd"].replace("/", "\\")
        return release, f"initrd={initrd} {fields['options']}"


class SystemdBootByHand(SystemdBoot):
    """Entries without a version, beside a fall-back and another system's, and a chosen default."""

    esp = "/boot"

    def set_up(self):
        super().set_up()
        self.nvram = {"LoaderEntryDefault": "my-linux.conf"}
        self.write("/boot/other", x86_image(self.rt))
        self.entry("a", "/other", "root=UUID=99")
        self.entry("safe", "/linux", "root=UUID=77\noptions single")

    def entry(self, name, kernel, options):
        text = f"# mine\ntitle {name}\n\nlinux\t{kernel}\ninitrd {kernel}.img\noptions {options}"
        self.write(f"/boot/loader/entries/{name}.conf", text)

    def kernels_changed(self):
        for release, name in ((self.stock, "linux"), (self.rt, "linux-rt")):
            self.remove(f"/boot/{name}")
            self.remove(f"/boot/loader/entries/my-{name}.conf")
            if release in self.kernels():
                self.write(f"/boot/{name}", x86_image(release))
                self.entry(f"my-{name}", f"/{name}", "root=UUID=77\noptions rw")


def x86_image(release):
    """The setup header points to the version, as Documentation/arch/x86/boot.rst has it."""
    header = "MZ".ljust(0x202, "\0") + "HdrS".ljust(12, "\0") + "\0\1"
    return header.ljust(0x300, "\0") + f"{release} (builder@host) #1 SMP\0"


class PiOs(Board):
    architecture = "aarch64"
    stock, rt = "6.12.47+rpt-rpi-v8", "6.12.47+rpt-rpi-v8-rt"
    config = "raspberry-pi-os-config.txt"

    def set_up(self):
        self.write("/proc/device-tree/model", "Raspberry Pi 4 Model B Rev 1.5\0")
        self.copy(self.config, "/boot/firmware/config.txt")
        self.copy("raspberry-pi-os-cmdline.txt", "/boot/firmware/cmdline.txt")

    def add_kernel(self, release):
        """z50-raspi-firmware copies the device trees over, and never takes one back."""
        super().add_kernel(release)
        for name in ("bcm2711-rpi-4-b.dtb", "overlays/vc4.dtbo", f"overlays/of-{release}.dtbo"):
            self.write(f"/boot/firmware/{name}", release)

    def kernels_changed(self):
        for release, suffix in ((self.stock, "8"), (self.rt, "8_rt")):
            for name in (f"kernel{suffix}.img", f"initramfs{suffix}"):
                self.remove(f"/boot/firmware/{name}")
                if release in self.kernels():
                    self.write(f"/boot/firmware/{name}", release)

    def lines(self, name):
        for line in self.read(f"/boot/firmware/{name}").splitlines():
            assert len(line) <= 98, "the firmware would cut this line"
            yield from self.lines(line.split()[1]) if line.startswith("include ") else [line]

    def load(self, argument=""):
        chosen, applies = {}, True
        for line in self.lines("tryboot.txt" if argument == "0 tryboot" else "config.txt"):
            setting = re.match(r"(kernel|cmdline|initramfs|auto_initramfs)[= ](\S+)", line)
            if line.startswith("["):
                applies = line in ("[all]", "[pi4]")
            elif setting and applies:
                # Of two properties the later counts, but initramfs is a command.
                assert not (setting[1] == "initramfs" and "initramfs" in chosen)
                chosen[setting[1]] = setting[2]
        release = self.read(f"/boot/firmware/{chosen.get('kernel', 'kernel8.img')}")
        assert self.read(f"/boot/firmware/{chosen.get('initramfs', 'initramfs8')}") == release
        cmdline = self.read(f"/boot/firmware/{chosen.get('cmdline', 'cmdline.txt')}")
        return release, "coherent_pool=1M " + cmdline.splitlines()[0]


class UbuntuPi(PiOs):
    os_release = 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\n'
    stock, rt = "6.8.0-1004-raspi", "6.8.0-2002-raspi-realtime"
    config = "ubuntu-pi-config.txt"

    def set_up(self):
        super().set_up()
        self.write("/etc/apt/sources.list.d/ubuntu-realtime-kernel.sources", "")

    def kernels_changed(self):
        """flash-kernel puts the newest kernel over the one that was there."""
        self.remove(f"/boot/initrd.img-{self.rt}")
        for release in self.kernels():
            self.write(f"/boot/initrd.img-{release}", release)
        self.write("/boot/firmware/vmlinuz", self.kernels()[0])
        self.write("/boot/firmware/initrd.img", self.kernels()[0])


class DebianPi(PiOs):
    stock, rt = "6.1.0-59-arm64", "6.1.0-59-rt-arm64"
    images = ("vmlinuz", "initrd.img")

    def kernels_changed(self):
        """raspi-firmware writes both files anew, for the newest kernel."""
        for name in (f"initrd.img-{self.rt}", *(f"firmware/{n}-{self.rt}" for n in self.images)):
            self.remove(f"/boot/{name}")
        for release in self.kernels():
            self.write(f"/boot/initrd.img-{release}", release)
            for name in self.images:
                self.write(f"/boot/firmware/{name}-{release}", release)
        config = (FILES / "debian-pi-config.txt").read_text()
        self.write("/boot/firmware/config.txt", config.replace(self.stock, self.kernels()[0]))
        self.copy("debian-pi-cmdline.txt", "/boot/firmware/cmdline.txt")


class Extlinux(Board):
    """A Jetson with its vendor's RT kernel. Neither image has its release in its name."""

    architecture = "aarch64"
    stock, rt = "5.15.148-tegra", "5.15.148-rt-tegra"
    falls_back = False

    def set_up(self):
        self.copy("jetson-extlinux.conf", "/boot/extlinux/extlinux.conf")
        self.write("/boot/Image", image(self.stock))
        self.write("/boot/Image.real-time", image(self.rt))

    def kernels_changed(self):
        pass

    def load(self):
        entries, defaults, label = {}, [], None
        for line in self.read("/boot/extlinux/extlinux.conf").splitlines():
            keyword, _, value = line.strip().partition(" ")
            label = value if keyword.lower() == "label" else label
            entries.setdefault(label, {})[keyword.lower()] = value
            defaults += [value] if keyword.lower() == "default" else []
        (default,) = defaults
        return self.release_in(entries[default]["linux"]), entries[default]["append"]

    def release_in(self, name):
        return {image(self.stock): self.stock, image(self.rt): self.rt}[self.read(name)]


class GeneratedExtlinux(Extlinux):
    """What u-boot-update last wrote, before the user chose the stock kernel and turned it off."""

    stock, rt = "6.12.57+deb13-arm64", "6.12.57+deb13-rt-arm64"

    def set_up(self):
        config = (FILES / "u-boot-menu-extlinux.conf").read_text()
        self.write("/boot/extlinux/extlinux.conf", config.replace("default l0", "default l1"))
        self.write("/usr/sbin/u-boot-update", "")
        self.write("/etc/default/u-boot", 'U_BOOT_UPDATE="false"\n')
        self.write(f"/boot/vmlinuz-{self.rt}", self.rt)

    def release_in(self, name):
        return self.read(name)


def image(release):
    """Of an uncompressed kernel, the format of /proc/version and then the banner."""
    return f"MZ\0Linux version %s (%s)\0Linux version {release} (builder@host) #1 SMP\n\0"
