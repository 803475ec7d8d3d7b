"""An apt repository for Debian hosts that have no route out, of any architecture."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from jitterlab.common.shell import run
from jitterlab.errors import InputError, unknown_name
from jitterlab.vm import kinds, mirror
from jitterlab.vm.lab import Options

_KERNELS = {"amd64": "amd64", "arm64": "arm64", "armhf": "armmp"}


def fill(folder: Path, architecture: str, options: Options, *, check_mode: bool = False) -> bool:
    """Download what the playbooks install, and all that it needs. Returns whether it had to."""
    if architecture not in _KERNELS:
        raise unknown_name("architecture", architecture, _KERNELS)
    packages = {f"linux-image-rt-{_KERNELS[architecture]}", *kinds.TOOLS, *kinds.LOADS}
    wanted = ",".join(sorted({*packages, *options.packages}))
    recipe = f"Debian {options.release} {architecture}: {wanted}\n"
    if (folder / "recipe").is_file() and (folder / "recipe").read_text() == recipe:
        return False
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds something else; delete it or name another folder")
    if check_mode:
        return True
    folder.parent.mkdir(parents=True, exist_ok=True)
    suite = kinds.SUITES[options.release]
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "repository")
        draft.mkdir()
        run(
            *("env", "-C", draft, "mmdebstrap", "--variant=extract", *mirror.apt_options()),
            *(f"--architectures={architecture}", f"--include={wanted}"),
            "--extract-hook=sync-out /var/cache/apt/archives .",
            *(suite, "/dev/null", *mirror.sources(suite, options.mirror)),
            timeout=3600,
        )
        shutil.rmtree(draft / "partial", ignore_errors=True)
        (draft / "lock").unlink(missing_ok=True)
        for package in list(draft.glob("*%*")):
            # apt would decode the %3a of an epoch and look for another file.
            package.rename(package.with_name(package.name.replace("%", "_")))
        index = run("env", "-C", draft, "apt-ftparchive", "packages", ".", timeout=600)
        (draft / "Packages").write_text(index)
        (draft / "recipe").write_text(recipe)
        draft.rename(folder)
    return True
