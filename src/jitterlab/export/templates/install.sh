#!/bin/sh
# install.sh [UNIT...]   installs the tuning, and the loop's drop-in for each of your UNITs
# install.sh --remove    takes it all away again
# Either takes full effect at the next boot.
set -eu
cd "$(dirname "$0")"
[ "$(id -u)" = 0 ] || { echo "Run this as root." >&2 && exit 2; }
arguments=/etc/default/grub.d/90-jitterlab-export.cfg
[ ! -e $arguments ] || regenerate=yes

if [ "${1:-}" = --remove ]; then
	systemctl disable jitterlab-export.service
	rm -f /etc/systemd/system/*.d/90-jitterlab-export.conf
else
	for unit; do systemctl cat -- "$unit" >/dev/null; done
	[ ! -e ./kernel-arguments.txt ] || command -v update-grub >/dev/null ||
		echo "This host has no update-grub. Add these arguments by hand: $(cat kernel-arguments.txt)"
fi
rm -f $arguments /etc/sysctl.d/90-jitterlab-export.conf /etc/systemd/system/jitterlab-export.service
rm -rf /usr/local/lib/jitterlab-export

if [ "${1:-}" != --remove ]; then
	(cd files && find . -type f) | while read -r file; do
		install -D -m 644 "files/$file" "/$file"
	done
	for unit; do
		install -D -m 644 loop.conf "/etc/systemd/system/${unit%.service}.service.d/90-jitterlab-export.conf"
	done
	systemctl enable jitterlab-export.service
	[ ! -e $arguments ] || regenerate=yes
fi
systemctl daemon-reload
if [ -n "${regenerate:-}" ] && command -v update-grub >/dev/null; then update-grub; fi
echo "Done. Reboot; after installing, run verify.sh."
