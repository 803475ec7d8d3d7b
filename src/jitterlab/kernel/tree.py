"""A kernel's source in the cache: unpacked once, and patched for each build in turn."""

from __future__ import annotations

import bz2
import gzip
import lzma
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from jitterlab.common.shell import run
from jitterlab.errors import InputError, LabError
from jitterlab.kernel.settings import is_debian_source, path_of

_TIMEOUT_S = 3600
_DECOMPRESS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".xz": lzma.decompress,
    ".bz2": bz2.decompress,
}


def folder_name(source: str) -> str:
    return source if is_debian_source(source) else f"archive-{source.rpartition('#')[2]}"


def prepare(folder: Path, source: str, patches: Sequence[str]) -> Path:
    """Return the source with exactly these patches. Other files keep their times, for make."""
    tree, applied = folder / "source", folder / "applied"
    # Left by a run that was cut short, or whose patch failed half-way: the tree's state is unknown.
    unsettled = folder / "unsettled"
    if unsettled.exists():
        shutil.rmtree(folder)
    if not tree.exists():
        _unpack(source, tree)
    applied.mkdir(exist_ok=True)
    wanted = [f"{number:04}-{patch.rpartition('#')[2]}" for number, patch in enumerate(patches)]
    present = sorted(path.name for path in applied.iterdir())
    while present != wanted[: len(present)]:
        copy = applied / present.pop()
        unsettled.touch()
        _patch(tree, copy, "--reverse")
        copy.unlink()
        unsettled.unlink()
    for name, patch in list(zip(wanted, patches, strict=True))[len(present) :]:
        draft = folder / "next.patch"
        draft.write_bytes(_read_patch(path_of(patch)))
        try:
            _patch(tree, draft, "--dry-run")
        except LabError as error:
            said = str(error).partition(" failed: ")[2]
            raise InputError(f"{path_of(patch)} does not apply to {source}:\n{said}") from None
        unsettled.touch()
        _patch(tree, draft)
        draft.rename(applied / name)
        unsettled.unlink()
    return tree


def _read_patch(path: Path) -> bytes:
    try:
        text = _DECOMPRESS.get(path.suffix, bytes)(path.read_bytes())
    except (OSError, EOFError, ValueError, lzma.LZMAError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    if not text.strip():
        raise InputError(f"{path} is empty")
    return text


def _patch(tree: Path, patch: Path, *options: str) -> None:
    exactly = ("--strip=1", "--force", "--fuzz=0", "--no-backup-if-mismatch", "--reject-file=-")
    run("patch", f"--directory={tree}", f"--input={patch}", *exactly, *options, timeout=_TIMEOUT_S)


def _unpack(source: str, tree: Path) -> None:
    shutil.rmtree(tree.parent, ignore_errors=True)
    tree.parent.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=tree.parent) as name:
        scratch = Path(name)
        archive = _download(source, scratch) if is_debian_source(source) else path_of(source)
        draft = scratch / "source"
        draft.mkdir()
        options = ("--extract", "--strip-components=1", "--no-same-owner")
        run("tar", *options, f"--file={archive}", f"--directory={draft}", timeout=_TIMEOUT_S)
        if not (draft / "Kconfig").is_file():
            raise InputError(f"{archive} does not hold a kernel's source in one top folder")
        draft.rename(tree)


def _download(package: str, scratch: Path) -> Path:
    try:
        run("env", "-C", scratch, "apt-get", "download", package, timeout=_TIMEOUT_S)
    except LabError as error:
        raise LabError(
            f"{error}\nRun `apt-get update`, or give kernel.source the path of a source archive"
        ) from None
    run("dpkg-deb", "--extract", next(scratch.glob("*.deb")), scratch, timeout=_TIMEOUT_S)
    archive = next(scratch.glob("usr/src/**/linux-source-*.tar.*"), None)
    if archive is None:
        raise LabError(f"{package} holds no source archive")
    return archive
