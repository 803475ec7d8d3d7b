"""A folder as one archive, which says nothing of who packed it, or when."""

from __future__ import annotations

import gzip
import shutil
import tarfile
import zipfile
from pathlib import Path

from jitterlab.store.bundles import ZIP

_EPOCH = 315_619_200
"""Early in 1980, before which a ZIP archive has no dates."""


def files_in(folder: Path) -> dict[str, Path]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return dict(sorted((path.relative_to(folder).as_posix(), path) for path in paths))


def pack(folder: Path, archive: Path) -> None:
    """The archive unpacks into a folder of the same name as ``folder``."""
    files = {f"{folder.name}/{name}": path for name, path in files_in(folder).items()}
    (_zip if archive.name.lower().endswith(ZIP) else _tar)(files, archive)


def _zip(files: dict[str, Path], archive: Path) -> None:
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, path in files.items():
            info = zipfile.ZipInfo(name)
            info.compress_type, info.file_size = zipfile.ZIP_DEFLATED, path.stat().st_size
            info.external_attr = 0o100644 << 16
            with path.open("rb") as source, zipped.open(info, "w") as target:
                shutil.copyfileobj(source, target)


def _tar(files: dict[str, Path], archive: Path) -> None:
    with (
        archive.open("wb") as raw,
        gzip.GzipFile("", "wb", 6, raw, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w") as tar,
    ):
        for name, path in files.items():
            info = tarfile.TarInfo(name)
            info.size, info.mtime = path.stat().st_size, _EPOCH
            with path.open("rb") as source:
                tar.addfile(info, source)
