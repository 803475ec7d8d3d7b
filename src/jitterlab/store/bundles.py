"""Opens what ``jitterlab bundle`` wrote, packed or unpacked, once its checksums hold."""

from __future__ import annotations

import gzip
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO

from jitterlab.common.files import sha256
from jitterlab.errors import InputError, brief, unknown_name
from jitterlab.store.record import read_versioned, visible_folders

MANIFEST_NAME = "jitterlab-bundle.json"
RAW = "data/raw"
ZIP, TAR = (".zip",), (".tar.gz", ".tgz")

_ZIP_MAGIC = b"PK\x03\x04"
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, lzma.LZMAError)


def locate(path: Path) -> Path:
    """The folder that ``BUNDLE`` or ``ARCHIVE/CAMPAIGN`` stands for. Another path stays as it is.

    An archive is unpacked into a temporary folder, which lasts as long as this process.
    """
    if path.name == MANIFEST_NAME:
        path = path.parent
    if (path / MANIFEST_NAME).is_file():
        _verify(path, path, only=f"{RAW}/")  # Its results may have been made again.
        return path / RAW
    archive = next((place for place in (path, *path.parents) if is_archive(place)), None)
    if not archive:
        return path
    status = archive.stat()
    _, root = _unpacked(archive, (status.st_ino, status.st_size, status.st_mtime_ns))
    inside = path.relative_to(archive).parts
    campaigns = [folder.name for folder in visible_folders(root / RAW)]
    if inside and inside[0] not in campaigns:
        raise InputError(f"{archive}: {unknown_name('campaign', inside[0], campaigns)}")
    return root.joinpath(RAW, *inside)


def is_archive(path: Path) -> bool:
    return path.is_file() and (path.name.lower().endswith((*ZIP, *TAR)) or _is_zip(path))


def is_portable(name: str) -> bool:
    """Whether a path stays inside its archive, and means the same on every system."""
    parts = name.split("/")
    is_plain = name.isprintable() and "\\" not in name and ":" not in parts[0]
    return is_plain and not {"", ".", ".."} & set(parts)


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_ZIP_MAGIC)) == _ZIP_MAGIC


@cache
def _unpacked(archive: Path, _version: object) -> tuple[object, Path]:
    """The first is what keeps the second from being deleted."""
    scratch = tempfile.TemporaryDirectory(prefix="jitterlab-")
    try:
        return scratch, _unpack(archive, Path(scratch.name))
    except BaseException:
        scratch.cleanup()
        raise


def _unpack(archive: Path, folder: Path) -> Path:
    try:
        for name, size, content in _members(archive):
            if not is_portable(name):
                raise InputError(f"{archive} is not a bundle: it has the path {brief(repr(name))}")
            if size > shutil.disk_usage(folder).free:
                raise InputError(f"{archive} does not fit into {folder.parent}; set TMPDIR")
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                shutil.copyfileobj(content, file)
    except (*_DAMAGE, EOFError, UnicodeError, FileExistsError, NotADirectoryError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{archive} is damaged, cut short or no archive ({cause}); get it again"
        ) from None
    except RuntimeError as error:  # As zipfile says of a password, or an unknown compression.
        raise InputError(f"{archive} cannot be unpacked here ({error}); unpack it first") from None
    roots = [root for root in (folder, *visible_folders(folder)) if (root / MANIFEST_NAME).exists()]
    if len(roots) > 1:
        raise InputError(f"{archive} holds several bundles; unpack it, and name them")
    if not roots:
        raise InputError(
            f"{archive} is not a bundle, for it has no {MANIFEST_NAME}; unpack it and name what "
            "it holds, or use `jitterlab import` for another tool's output"
        )
    _verify(roots[0], archive)
    return roots[0]


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Regular files only: no link is ever made."""
    if _is_zip(archive) or archive.name.lower().endswith(ZIP):
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                if not info.is_dir():
                    if info.header_offset < 0:
                        raise zipfile.BadZipFile("a part is missing")
                    with zipped.open(info) as content:
                        yield info.filename, info.file_size, content
        return
    with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
        for member in tar:
            if member.isfile() and (file := tar.extractfile(member)):
                yield str(PurePosixPath(member.name)), member.size, file
        while stream.read(1 << 20):  # To tar, damage can look like the end. gzip checks its sum.
            pass


def _verify(root: Path, shown: Path, only: str = "") -> None:
    """A bundle that has lost a campaign must not pass on those that are left."""
    try:
        files = read_versioned(root / MANIFEST_NAME).get("files")
    except InputError as error:
        raise InputError(str(error).replace(str(root), str(shown))) from None
    if not (isinstance(files, dict) and files and all(map(is_portable, files))):
        raise InputError(f"{shown} is damaged: its {MANIFEST_NAME} does not list its files")
    for name, digest in files.items():
        if name.startswith(only):
            if not (root / name).is_file():
                raise InputError(f"{shown} is damaged: {name} is missing; get it again")
            if sha256(root / name) != digest:
                raise InputError(
                    f"{shown} is damaged: {name} does not match its checksum; get it again"
                )
