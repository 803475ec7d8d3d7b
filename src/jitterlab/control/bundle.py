"""Packs ``jitterlab.common``, ``jitterlab.host`` and the probe's source for the modules."""

from __future__ import annotations

import base64
import hashlib
import io
import zipfile
from functools import cache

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
