#!/bin/sh
# Leaves the network to NetworkManager. $1 is the new root.
set -eu
cd "$1"

cat >usr/local/sbin/lab-guest-identity <<'END'
#!/bin/sh
# QEMU passes "NAME INTERFACE=ADDRESS/PREFIX..." as the machine's serial number. This does once
# what an installer would: only the first card gets a profile, and NetworkManager tries DHCP on
# any other.
set -eu
[ ! -e /etc/hostname ] || exit 0
read -r name link _ </sys/class/dmi/id/product_serial
echo "127.0.1.1 $name" >>/etc/hosts
echo "$name" | tee /etc/hostname >/proc/sys/kernel/hostname
umask 077
cat >/etc/NetworkManager/system-connections/management.nmconnection <<PROFILE
[connection]
id=management
type=ethernet
interface-name=${link%=*}

[ipv4]
method=manual
address1=${link#*=}
PROFILE
END

# The management card must be found first, to be eth0.
mkdir -p etc/modprobe.d
echo 'softdep e1000e pre: virtio_net' >etc/modprobe.d/lab-guest.conf

cd etc/systemd/system
mkdir lab-guest-identity.service.d
printf '[Unit]\nBefore=NetworkManager.service\n' >lab-guest-identity.service.d/realistic.conf
for unit in systemd-hostnamed polkit; do
	cp -r systemd-logind.service.d "$unit.service.d"
done
