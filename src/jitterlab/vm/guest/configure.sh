#!/bin/sh
# Runs in the new root before any package is unpacked; $1 is that root.
# Emulation is slow, so whatever a guest would do at each boot or installation is kept small.
set -eu
cd "$1"

put() {
	mkdir -p "$(dirname "$1")"
	cat >"$1"
}

modules() {
	for folder; do
		echo "path-exclude=/lib/modules/*/kernel/$folder"
		echo "path-exclude=/usr/lib/modules/*/kernel/$folder"
	done
}

{
	echo force-unsafe-io
	for folder in doc info locale man; do echo "path-exclude=/usr/share/$folder/*"; done
	# Drivers for hardware that no guest has are most of a kernel package.
	modules 'drivers/*' 'fs/*' 'sound/*' 'arch/x86/kvm/*' 'net/netfilter/ipvs/*' \
		'net/bluetooth/*' 'net/mac80211/*' 'net/wireless/*' 'net/sunrpc/*' 'net/ceph/*'
	modules 'drivers/virtio/*' 'drivers/block/virtio_blk*' 'drivers/net/virtio_net*' \
		'drivers/net/net_failover*' 'drivers/net/veth*' 'drivers/net/dummy*' 'drivers/uio/*' \
		'drivers/net/ethernet/intel/e1000e/*' 'drivers/ptp/ptp.*' 'drivers/pps/pps_core*' \
		'fs/ext4/*' 'fs/jbd2/*' 'fs/mbcache*' 'fs/autofs/*' |
		sed s/exclude/include/
} | put etc/dpkg/dpkg.cfg.d/lab-guest

put etc/apt/apt.conf.d/50lab-guest <<'END'
APT::Install-Recommends "false";
Acquire::Languages "none";
END

put etc/tiny-initramfs/tiny-initramfs.conf <<'END'
AUTO_MODULES=no
MICROCODE=no
INCLUDE_MODULES=virtio_pci,virtio_blk,crc32c_generic,ext4
END

put etc/tiny-initramfs/hooks.middle/unpack-modules <<'END'
# Debian 13 compresses its modules, and tiny-initramfs cannot load those.
process_modules
find "$initramfs_dir" -name '*.ko.xz' -exec unxz {} +
# A kernel with everything built in has no such list.
[ ! -e "$initramfs_dir/modules" ] || sed -i 's/\.ko\.xz/.ko/' "$initramfs_dir/modules"
process_modules() { :; }
# Compressing the image would take longer than everything else in a kernel's installation.
gzip() { cat; }
END

# With randomised addresses, QEMU 7.2 translates libc anew for every process, and then takes minutes
# to discard the copies at the next boot. Hence norandmaps.
put etc/default/grub.d/50-lab-guest.cfg <<'END'
GRUB_TIMEOUT=0
GRUB_TERMINAL=serial
GRUB_SERIAL_COMMAND="serial --speed=115200"
GRUB_DISTRIBUTOR=Debian
GRUB_DISABLE_OS_PROBER=true
GRUB_DISABLE_RECOVERY=true
GRUB_DISABLE_LINUX_UUID=true
GRUB_CMDLINE_LINUX="console=ttyS0 net.ifnames=0 no_timer_check cryptomgr.notests norandmaps"
END

put etc/ssh/sshd_config.d/lab-guest.conf <<'END'
HostKey /etc/ssh/ssh_host_ed25519_key
KexAlgorithms curve25519-sha256
PasswordAuthentication no
END

put etc/systemd/journald.conf.d/lab-guest.conf <<'END'
[Journal]
Storage=volatile
ReadKMsg=no
END

# Compiling these filters takes seconds for each service.
for unit in systemd-journald systemd-logind systemd-udevd; do
	put "etc/systemd/system/$unit.service.d/lab-guest.conf" <<'END'
[Service]
SystemCallFilter=
SystemCallArchitectures=
RestrictAddressFamilies=
RestrictNamespaces=no
WatchdogSec=0
END
done

# Ansible sends each module's libraries as zipped source. Compiling them again for every task is
# half of what an emulated task takes.
echo 'import lab_guest_bytecode' | put usr/lib/python3/dist-packages/lab_guest_bytecode.pth
put usr/lib/python3/dist-packages/lab_guest_bytecode.py <<'END'
import _imp, marshal, os, zipimport

def cached(name, source, compile_source=zipimport._compile_source):
    path = f"/var/cache/lab-guest/{os.geteuid()}-{_imp.source_hash(0, source).hex()}"
    try:
        with open(path, "rb") as file:
            return marshal.loads(file.read())
    except (OSError, EOFError, ValueError):
        code = compile_source(name, source)
    try:
        with open(path, "wb") as file:
            file.write(marshal.dumps(code))
    except OSError:
        pass
    return code

zipimport._compile_source = cached
END
install -d -m 1777 var/cache/lab-guest

put etc/modules-load.d/lab-guest.conf <<'END'
virtio_net
END

put usr/local/sbin/lab-guest-identity <<'END'
#!/bin/sh
# QEMU passes "NAME INTERFACE=ADDRESS/PREFIX..." as the machine's serial number.
set -eu
read -r name links </sys/class/dmi/id/product_serial
echo "$name" >/proc/sys/kernel/hostname
! grep -qs 0x10d3 /sys/bus/pci/devices/*/device || modprobe e1000e
for link in $links; do
	ip address replace "${link#*=}" dev "${link%=*}"
	ip link set "${link%=*}" up
done
END
chmod 755 usr/local/sbin/lab-guest-identity

put etc/systemd/system/lab-guest-identity.service <<'END'
[Unit]
Description=Host name and addresses of this lab guest
Wants=network.target
Before=network.target
After=systemd-modules-load.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/local/sbin/lab-guest-identity

[Install]
WantedBy=multi-user.target
END

echo '/dev/vda1 / ext4 noatime 0 0' >etc/fstab
