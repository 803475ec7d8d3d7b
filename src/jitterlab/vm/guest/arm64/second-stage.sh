#!/bin/sh
# Runs in a guest as its first process, and installs the packages that first-stage.sh laid out.
set -eu
export PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive
trap 'set +e; sync; mount -o remount,ro /; echo o >/proc/sysrq-trigger; sleep 60' EXIT
mount -o remount,rw /
mount -t sysfs sysfs /sys

cd /srv/repository
touch /var/lib/dpkg/status
dpkg --install --force-depends $(cat /root/essential)

rm -f /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/*mmdebstrap /etc/apt/apt.conf.d/70debconf
echo 'deb [trusted=yes] file:/srv/repository ./' >/etc/apt/sources.list
apt-get update --quiet
# With its other keys there, even empty, openssh-server does not take minutes to make them.
touch /etc/ssh/ssh_host_rsa_key /etc/ssh/ssh_host_ecdsa_key
apt-get install --yes --quiet -o Dpkg::Use-Pty=false $(cat /root/packages)

rm -f /etc/hostname /etc/resolv.conf /etc/ssh/ssh_host_rsa* /etc/ssh/ssh_host_ecdsa*
rm -f /root/essential /root/packages /etc/update-motd.d/*
echo '127.0.0.1 localhost' >/etc/hosts
chmod -x /etc/grub.d/05_debian_theme /etc/grub.d/20_linux_xen /etc/grub.d/30_*
systemctl enable lab-guest-identity.service
systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer fstrim.timer \
	e2scrub_all.timer e2scrub_reap.service getty.target user@.service
echo finished-0
