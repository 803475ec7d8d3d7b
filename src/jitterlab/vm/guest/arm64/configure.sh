#!/bin/sh
# Sets up the console of QEMU's Arm machine, and what debootstrap would. $1 is the new root.
set -eu
cd "$1"

# The firmware describes the machine, so the boards' device trees are not needed.
echo 'path-exclude=/usr/lib/linux-image-*/*' >>etc/dpkg/dpkg.cfg.d/lab-guest
sed -i -e s/ttyS0/ttyAMA0/ -e s/=serial/=console/ -e /GRUB_SERIAL/d \
	etc/default/grub.d/50-lab-guest.cfg

for folder in bin sbin lib; do
	mkdir -p "usr/$folder"
	ln -s "usr/$folder" "$folder"
done
