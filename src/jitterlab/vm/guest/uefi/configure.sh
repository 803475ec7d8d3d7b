#!/bin/sh
# Keeps the drivers for the EFI system partition and the firmware's variables. $1 is the new root.
set -eu

for modules in 'fat/*' 'efivarfs/*' 'nls/nls_ascii*' 'nls/nls_cp437*' 'nls/nls_utf8*'; do
	echo "path-include=/lib/modules/*/kernel/fs/$modules"
	echo "path-include=/usr/lib/modules/*/kernel/fs/$modules"
done >>"$1/etc/dpkg/dpkg.cfg.d/lab-guest"
