"""Which program a command line runs, so that a run can be traced to a build."""

from __future__ import annotations

import contextlib
import re
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

from jitterlab.common.files import sha256

_ABSOLUTE_PATH = re.compile(r"(?<![\w./])/[^\s'\";|&<>()]+")
_KERNELS_OWN = ("proc", "sys", "dev")
_LARGEST_ARGUMENT = 256 << 20
_EXECUTABLE_OR_PUBLIC = stat.S_IXUSR | stat.S_IROTH


def program_hashes(argv: Sequence[str], search_path: str) -> dict[str, str]:
    """The SHA-256 of the program, and of the files that its arguments name by absolute path.

    Those cover an interpreter's script and a wrapper's program. A private file that is no
    program may be a key, and is left out.
    """
    program = shutil.which(argv[0], path=search_path)
    named = [name for word in argv[1:] for name in (word, *_ABSOLUTE_PATH.findall(word))]
    hashes = {}
    for name in dict.fromkeys([*filter(None, [program]), *named]):
        with contextlib.suppress(OSError, RuntimeError):  # RuntimeError: a loop of links.
            if name == program or _is_script_or_program(Path(name)):
                hashes[name] = sha256(Path(name))
    return hashes


def _is_script_or_program(path: Path) -> bool:
    if not (path.is_absolute() and path.is_file()) or path.resolve().parts[1] in _KERNELS_OWN:
        return False
    found = path.stat()
    return bool(found.st_mode & _EXECUTABLE_OR_PUBLIC) and found.st_size <= _LARGEST_ARGUMENT
