#!/bin/sh
# Runs in a guest, once: the boot loader needs to see the real disk and the firmware.
set -eu
mkfs.vfat -F 32 /dev/vda2
echo '/dev/vda2 /boot/efi vfat umask=0077 0 0' >>/etc/fstab
mkdir -p /boot/efi
mount /boot/efi

if command -v grub-install; then
	grub-install --force-extra-removable
	update-grub
else
	bootctl install
	kernel-install add "$(uname -r)" "/boot/vmlinuz-$(uname -r)" "/boot/initrd.img-$(uname -r)"
fi

# ufw asks the running kernel what it can do, so this cannot be done on the controller.
if command -v ufw; then
	ufw allow 22/tcp
	ufw --force enable
fi
