"""Packs ``jitterlab.common``, ``jitterlab.host`` and the probe's source for the modules."""

from __future__ import annotations

import base64
import hashlib
import io
import zipfile
from functools import cache
from pathlib import Path

from ansible import constants

from jitterlab.common.files import write_atomic
from jitterlab.resources import collection_root, package_root


def _members() -> dict[str, bytes]:
    package, collection = package_root(), collection_root()
    members = {"jitterlab/__init__.py": b""}
    for path in sorted([*package.glob("common/**/*.py"), *package.glob("host/**/*.py")]):
        members[path.relative_to(package.parent).as_posix()] = path.read_bytes()
    responder = collection / "responder"
    for path in [responder / "Makefile", *sorted((responder / "src").rglob("*.[ch]"))]:
        if path.is_file():
            members[path.relative_to(collection).as_posix()] = path.read_bytes()
    return members


@cache
def _archive() -> bytes:
    """Each task is a fork, so the first leaves the archive in the playbook's temporary folder.

    A playbook thus also keeps to one version, and finds the probe that it built, if the package is
    upgraded under it.
    """
    kept = Path(constants.DEFAULT_LOCAL_TMP, "jitterlab-bundle.zip")
    if not kept.exists():
        write_atomic(kept, _zipped())
    return kept.read_bytes()


def _zipped() -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in _members().items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return buffer.getvalue()


def encoded() -> str:
    """The modules' ``bundle`` option."""
    return base64.b64encode(_archive()).decode()


def digest() -> str:
    """The name of the bundle's folder on a host."""
    return hashlib.sha256(_archive()).hexdigest()[:16]
