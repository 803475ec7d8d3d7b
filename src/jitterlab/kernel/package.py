"""Packs a built kernel as a Debian package."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from jitterlab.common.shell import run

_CONTROL = """\
Package: linux-image-{release}
Version: 1
Architecture: amd64
Maintainer: jitterlab
Depends: kmod
Section: kernel
Priority: optional
Description: Linux {release}, built by jitterlab
"""
# The distribution's hooks make the initramfs and the boot loader's entry, and remove them again.
_SCRIPT = """\
#!/bin/sh
set -e
export DEB_MAINT_PARAMS="$*"
{first}
[ -d /etc/kernel/{stage}.d ] || exit 0
run-parts --exit-on-error --arg={release} --arg=/boot/vmlinuz-{release} /etc/kernel/{stage}.d
"""
_FIRST = {
    "postinst": '[ "$1" = configure ] || exit 0\ndepmod {release}',
    "postrm": '[ "$1" = remove ] || exit 0\nrm -rf /lib/modules/{release}',
}


def pack(objects: Path, package: Path) -> None:
    """``objects`` is make's output folder. The package appears whole or not at all."""
    release = (objects / "include/config/kernel.release").read_text().strip()
    modules = f"lib/modules/{release}"
    copies = {
        f"boot/vmlinuz-{release}": "arch/x86/boot/bzImage",
        f"boot/config-{release}": ".config",
        f"boot/System.map-{release}": "System.map",
        # These tell modprobe, and our guards, that a module is built in.
        f"{modules}/modules.builtin": "modules.builtin",
        f"{modules}/modules.builtin.modinfo": "modules.builtin.modinfo",
    }
    texts = {f"{modules}/modules.order": "", "DEBIAN/control": _CONTROL}
    scripts = {
        f"DEBIAN/{stage}": _SCRIPT.replace("{first}", first).replace("{stage}", stage)
        for stage, first in _FIRST.items()
    }
    with tempfile.TemporaryDirectory(dir=package.parent) as scratch:
        root = Path(scratch, "root")
        for folder in ("boot", modules, "DEBIAN"):
            (root / folder).mkdir(parents=True)
        for name, original in copies.items():
            shutil.copyfile(objects / original, root / name)
        for name, text in (texts | scripts).items():
            (root / name).write_text(text.format(release=release))
        for path in (root, *root.rglob("*")):  # Whatever the user's umask is.
            path.chmod(0o755 if path.is_dir() or str(path.relative_to(root)) in scripts else 0o644)
        draft = Path(scratch, package.name)
        run("dpkg-deb", "--root-owner-group", "-Zgzip", "-z1", "--build", root, draft)
        draft.rename(package)
