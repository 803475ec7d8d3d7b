#!/bin/sh
# Runs on the controller, when mmdebstrap has extracted the essential packages into $1. Makes that
# root bootable enough to install the packages $2 itself, from a repository that also has those of $3.
set -eu
cd "$1"

# An emulated CPU would spend minutes on xz, mostly for files that dpkg then drops.
repack() {
	dpkg-deb --fsys-tarfile "$1" |
		(set -f && mmtarfilter $(sed -n 's/^path/--path/p' etc/dpkg/dpkg.cfg.d/lab-guest)) |
		tar --extract --numeric-owner --one-top-level=package
	# dpkg takes a package that is left with no file of its own to have disappeared.
	install -D -m 644 /dev/null "package/usr/share/lab-guest/$(dpkg-deb --field "$1" Package)"
	dpkg-deb --control "$1" package/DEBIAN
	# apt would decode the %3a of an epoch and look for another file.
	dpkg-deb --build -Zzstd -z1 package "srv/repository/$(basename "$1" | tr % _)" >/dev/null
	rm -r package
}

extract() {
	dpkg-deb --fsys-tarfile "$1" | tar --extract --keep-directory-symlink
}

(cd var/cache/apt/archives && ls -- *.deb) | tr % _ >root/essential
echo "$2" >root/packages
APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install --yes --quiet --download-only usr-is-merged $2 $3
mkdir -p srv/repository
for package in var/cache/apt/archives/*.deb; do repack "$package"; done
(cd srv/repository && apt-ftparchive --no-md5 --no-sha1 --no-sha512 packages . >Packages)

extract "$(ls srv/repository/linux-image-[0-9]*.deb | grep -v -- -rt-)"
extract srv/repository/tiny-initramfs-core_*.deb
release=$(ls lib/modules)
depmod --basedir . "$release"

mkdir initramfs initramfs/dev initramfs/proc initramfs/target
cp usr/lib/*/tiny-initramfs/init-static initramfs/init
. etc/tiny-initramfs/tiny-initramfs.conf
modprobe --dirname . --set-version "$release" --config /dev/null --show-depends --all \
	$(echo "$INCLUDE_MODULES" | tr , ' ') | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
	while read -r module; do
		cp "$module" initramfs/
		echo "/${module##*/}"
	done >initramfs/modules
(cd initramfs && find . | cpio --create --quiet --format newc) >"boot/initrd.img-$release"
rm -r initramfs

ssh-keygen -q -t ed25519 -N '' -C guest -f etc/ssh/ssh_host_ed25519_key
install guest/arm64/second-stage.sh root/
