"""The rt_kernel and kernel_cmdline roles through real reboots, checked by the guests' own tools."""

import pytest

from support.guests import running_lab
from support.tuning import failure

pytestmark = pytest.mark.vm

SWITCH = """
- hosts: client
  gather_facts: false
  roles:
    - {role: rt_kernel, rt_kernel_flavour: "{{ kernel }}"}
    - role: kernel_cmdline
      kernel_cmdline_kernel: "{{ kernel }}"
      kernel_cmdline_arguments: "{{ arguments }}"
"""
RESTORE = """
- hosts: client
  gather_facts: false
  tasks:
    - include_role: {name: kernel_cmdline, tasks_from: restore}
    - include_role: {name: rt_kernel, tasks_from: restore}
"""
BOOT_STATE = """
uname -r; cat /proc/cmdline /proc/sys/kernel/panic; dpkg-query -W; ls /lib/modules
find /boot /etc/default /etc/grub.d /etc/systemd -type f -exec md5sum {} + -o -print | sort
"""


class Bench:
    def __init__(self, lab):
        self.lab, self.guest = lab, lab["client"]

    def play(self, text, *flags, **variables):
        path = self.lab.inventory.with_name("play.yml")
        path.write_text(text)
        return self.lab.playbook(path, *flags, **{"allow_reboot": True, **variables})

    def switch(self, kernel, arguments=(), *flags, **variables):
        return self.play(SWITCH, *flags, kernel=kernel, arguments=arguments, **variables)

    def state(self):
        return self.guest.ssh(BOOT_STATE).splitlines()

    def running(self):
        return self.guest.ssh("uname -r; cat /proc/cmdline").split()


def test_debian_13_goes_to_rt_and_back(start_lab):
    bench = Bench(start_lab(release=13))
    guest, first = bench.guest, bench.state()
    assert "PREEMPT_RT" not in guest.ssh("uname -v")
    isolating = ["isolcpus=domain,1", "skew_tick=1"]

    checked = bench.switch("rt", isolating, "--check", "--diff", allow_reboot=False)
    assert checked.changed == {"client": 2}
    assert "would install linux-image-rt-amd64" in checked.output
    assert "would reboot on trial" in checked.output
    assert "isolcpus=domain,1 skew_tick=1" in " ".join(checked.output.split())
    assert bench.state() == first

    bench.switch("rt", isolating)
    assert "PREEMPT_RT" in guest.ssh("uname -v")
    assert guest.ssh("cat /sys/devices/system/cpu/isolated /proc/sys/kernel/panic") == "1\n0\n"
    assert bench.switch("rt", isolating, allow_reboot=False).changed == {"client": 0}

    guest.ssh("update-grub")
    guest.reboot()
    release, *cmdline = bench.running()
    assert "-rt-" in release
    assert cmdline[-3:] == ["quiet", *isolating]

    # GRUB's own first entry is now the RT kernel.
    refused = bench.switch("stock", ["nowatchdog"], allow_reboot=False, check=False)
    assert refused.returncode
    assert "allow_reboot=true" in refused.output
    bench.switch("stock", ["nowatchdog"])
    release, *cmdline = bench.running()
    assert release == first[0]
    assert "nowatchdog" in cmdline
    assert not set(isolating) & {*cmdline, *guest.ssh("cat /boot/grub/grub.cfg").split()}

    bench.play(RESTORE)
    assert bench.state() == first
    assert bench.play(RESTORE).changed == {"client": 0}


def kernel_package(guest, folder, release, files):
    """A kernel package as `make bindeb-pkg` lays one out, from files of the guest's RT kernel."""
    script = f"""
        set -e; rt=$(ls /lib/modules | grep rt); mkdir -p /tmp/p/DEBIAN /tmp/p/boot; cd /tmp/p
        for file in {files}; do cp /boot/$file-$rt boot/$file-{release}; done
        printf '%s\\n' 'Package: linux-image-{release}' 'Version: 1' 'Architecture: amd64' \\
            'Maintainer: test' 'Description: test kernel' >DEBIAN/control
        printf '#!/bin/sh\\nupdate-grub\\n' | tee DEBIAN/postinst >DEBIAN/postrm
        chmod 755 DEBIAN/post*
        dpkg-deb -Znone --build . /tmp/p.deb; rm -r /tmp/p
    """
    guest.ssh(script)
    path = folder / f"linux-image-{release}_1_amd64.deb"
    guest.get("/tmp/p.deb", path)
    return path


@pytest.fixture(scope="class")
def bench(tmp_path_factory):
    """A guest that already keeps an argument of ours, which a failed trial must not lose."""
    with running_lab(tmp_path_factory.mktemp("lab"), rt_installed=True) as lab:
        bench = Bench(lab)
        bench.switch("stock", ["skew_tick=1"])
        yield bench


class TestFailedTrials:
    def assert_fell_back(self, bench, play):
        assert play.returncode
        assert "keeps booting" in " ".join(play.output.split())
        release, *cmdline = bench.running()
        assert "-rt" not in release
        assert cmdline[-2:] == ["quiet", "skew_tick=1"]
        assert not bench.guest.ssh("grep -rl jitterlab-trial /boot/grub /etc/systemd", check=False)
        assert bench.switch("stock", ["skew_tick=1"], allow_reboot=False).changed == {"client": 0}

    def test_a_kernel_that_panics(self, bench, tmp_path):
        # Without an initramfs it has no driver for the disk. It also sorts first in GRUB's menu.
        package = kernel_package(bench.guest, tmp_path, "9.9.9-rt", "vmlinuz config")
        play = bench.switch("rt", ["nowatchdog"], rt_kernel_package_files=[package], check=False)
        assert "Kernel panic - not syncing: VFS" in bench.guest.console()
        self.assert_fell_back(bench, play)

    def test_arguments_that_lose_the_network(self, bench):
        play = bench.switch(
            "stock", ["module_blacklist=virtio_net"], kernel_cmdline_timeout="30s", check=False
        )
        self.assert_fell_back(bench, play)


def test_the_users_own_package_files(start_lab, tmp_path):
    bench = Bench(start_lab())
    guest = bench.guest
    guest.ssh("rm /etc/apt/sources.list")
    first = bench.state()
    package = tmp_path / "my kernel.deb"
    guest.get("/srv/repository/linux-image-[0-9]*-rt-*.deb", package)

    bench.switch("rt", rt_kernel_package_files=[package])
    assert "PREEMPT_RT" in guest.ssh("uname -v")
    assert bench.switch("rt", rt_kernel_package_files=[package]).changed == {"client": 0}

    bench.play(RESTORE)
    assert bench.state() == first


def small_package(guest, folder, name, depends="libc6", postinst="true"):
    guest.ssh(f"""
        set -e; mkdir -p /tmp/{name}/DEBIAN; cd /tmp/{name}
        printf '%s\\n' 'Package: {name}' 'Version: 1' 'Architecture: all' 'Depends: {depends}' \\
            'Maintainer: test' 'Description: test' >DEBIAN/control
        printf '#!/bin/sh\\n{postinst}\\n' >DEBIAN/postinst; chmod 755 DEBIAN/postinst
        dpkg-deb -Znone --build . /tmp/{name}.deb
    """)
    guest.get(f"/tmp/{name}.deb", folder / f"{name}.deb")
    return folder / f"{name}.deb"


def test_a_failed_installation_is_undone_but_takes_no_other_package(start_lab, tmp_path):
    bench = Bench(start_lab())
    guest, first = bench.guest, bench.state()
    files = [
        small_package(guest, tmp_path, "image", "modules", "echo boot is full >&2; exit 1"),
        small_package(guest, tmp_path, "modules"),
    ]
    assert "boot is full" in failure(bench.switch("rt", rt_kernel_package_files=files, check=False))

    small_package(guest, tmp_path, "theirs", "modules")
    guest.ssh("dpkg --install /tmp/theirs.deb")
    assert "theirs depends on modules" in failure(bench.play(RESTORE, check=False))
    guest.ssh("dpkg --status theirs && dpkg --purge theirs")
    bench.play(RESTORE)
    assert bench.state() == first


def test_the_drop_in_for_the_real_u_boot_update(start_lab):
    """No guest boots through U-Boot, so this stops at the file that U-Boot would read."""
    bench = Bench(start_lab(rt_installed=True))
    guest = bench.guest
    guest.ssh("echo root=/dev/vda1 rw quiet >/etc/kernel/cmdline; apt-get -y install u-boot-menu")
    guest.ssh("u-boot-update; mv /boot/grub /boot/unused")
    config = "cat /boot/extlinux/extlinux.conf"
    first = guest.ssh(config)
    assert "default l0" in first

    checked = bench.switch("rt", [], "--check")
    assert "no fall-back" in checked.output

    # The guest already runs with this argument, so it is kept without a reboot.
    bench.switch("stock", ["no_timer_check"], allow_reboot=False)
    guest.ssh("u-boot-update")
    kept = guest.ssh(config)
    label = kept.partition("\ndefault ")[2].split()[0]
    entry = kept.partition(f"\nlabel {label}\n")[2].partition("\nlabel ")[0]
    assert f"linux /boot/vmlinuz-{bench.running()[0]}\n" in entry
    assert entry.split()[-4:] == ["root=/dev/vda1", "rw", "quiet", "no_timer_check"]

    bench.play(RESTORE, allow_reboot=False)
    assert guest.ssh(config) == first
