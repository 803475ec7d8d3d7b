#!/bin/sh
# Runs chrooted in the new root. The common scripts expect GRUB's files; this guest keeps none.
set -eu
. /etc/default/grub.d/50-lab-guest.cfg
echo "root=/dev/vda1 ro $GRUB_CMDLINE_LINUX quiet" >/etc/kernel/cmdline
dpkg --purge grub-common
rm -rf /etc/default/grub.d /etc/grub.d /boot/grub
