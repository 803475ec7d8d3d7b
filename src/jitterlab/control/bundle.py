"""Packs ``jitterlab.host`` and the probe's source, and frames a call into them.

The bundle travels with every call, so one round trip is always enough. A host unpacks it once,
under its content hash; in check mode it goes to a temporary folder instead.
"""

from __future__ import annotations

import base64
import hashlib
import io
import json
import zipfile
from functools import cache
from typing import Any

from jitterlab.errors import LabError
from jitterlab.host.api import REPLY_MARK
from jitterlab.resources import collection_root, package_root

BOOTSTRAP = """
import json, os, sys
if sys.version_info < (3, 9):
    sys.exit("jitterlab needs Python 3.9 or later on its hosts; set ansible_python_interpreter")
os.umask(0o022)
request = json.loads(sys.stdin.readline())
bundle = os.path.join(request["home"], "bundles", request["digest"])
if not os.path.isdir(bundle):
    import atexit, base64, io, shutil, tempfile, zipfile
    keep = not request["check_mode"]
    try:
        if keep:
            os.makedirs(os.path.dirname(bundle), exist_ok=True)
        draft = tempfile.mkdtemp(dir=os.path.dirname(bundle) if keep else None)
        atexit.register(shutil.rmtree, draft, True)
        zipfile.ZipFile(io.BytesIO(base64.b64decode(request["zip"]))).extractall(draft)
        if keep:
            os.chmod(draft, 0o755)
            for folder, _, names in os.walk(draft):
                for name in names:
                    with open(os.path.join(folder, name)) as file:
                        os.fsync(file.fileno())
            os.rename(draft, bundle)
        else:
            bundle = draft
    except OSError as error:
        if not os.path.isdir(bundle):
            sys.exit("cannot write to %s: %s" % (request["home"], error.strerror))
sys.path.insert(0, bundle)
from jitterlab.host.api import serve
serve(request, bundle)
"""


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


def encode_request(request: dict[str, Any]) -> bytes:
    """The standard input of ``BOOTSTRAP`` for one call."""
    archive = _archive()
    packed = {
        "digest": hashlib.sha256(archive).hexdigest()[:16],
        "zip": base64.b64encode(archive).decode(),
    }
    return json.dumps(request | packed).encode() + b"\n"


def decode_reply(stdout: str, stderr: str) -> dict[str, Any]:
    """The endpoint's result, picked out of whatever else the login printed."""
    _, mark, rest = stdout.rpartition(REPLY_MARK)
    try:
        reply = json.loads(rest.partition("\n")[0]) if mark else {}
    except ValueError:
        raise LabError("the host's reply was damaged in transfer") from None
    if "result" not in reply:
        said = (stderr or stdout).strip()[-2000:]
        raise LabError(reply.get("error") or said or "the host ended the call without a reply")
    result: dict[str, Any] = reply["result"]
    return result
