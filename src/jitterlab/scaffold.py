"""Writes a new lab: the files that a user edits, for use with the installed collection."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

from scmrepo.exceptions import SCMError
from scmrepo.git import Git

from jitterlab.errors import InputError
from jitterlab.resources import collection_root

_COPIED = (
    "inventory/**/*.yml",
    "experiments/demo*.yml",
    "notebooks/**/*.py",
    "notebooks/**/*.toml",
    "data/published/*",
    "data/.gitignore",
    "dvc.yaml",
    "params.yaml",
    ".dvcignore",
    ".dvc/.gitignore",
)
_SOLUTIONS = "notebooks/labs/solutions/"
# A lab has no src/. Its stages see the installed code through a link, which must be made first.
_INSTALLED_CODE = {
    b"code: src/jitterlab": b"code: .jitterlab/code",
    b" PYTHONPATH=src": b"",
    b"      - data/raw\n": b"      - data/raw\n      - .jitterlab/linked\n",
    b"\nstages:\n": b"""
stages:
  link:
    desc: Links the installed code. If that has moved, run `jitterlab results`
    cmd: ${jitterlab} results link
    outs:
      - .jitterlab/linked: {cache: false}

""",
}
_WRITTEN = {
    "ansible.cfg": """\
[defaults]
inventory = inventory/local
# Benches run side by side, one fork each.
forks = 64
interpreter_python = auto_silent
display_skipped_hosts = false
callback_result_format = yaml

[connection]
pipelining = true
""",
    ".dvc/config": """\
[core]
    analytics = false
    check_update = false
[plots]
    out_dir = data/results/plots
""",
    ".gitignore": """\
# A bare * would make DVC pass over the whole folder, with its .dvc files.
/data/raw/?*
!/data/raw/*.dvc
!/data/raw/.gitkeep
/data/incoming/
/data/reports/
.ipynb_checkpoints/
__pycache__/
# A link to the installed package, which the stages of dvc.yaml depend on.
/.jitterlab/
# So that a clone can be handed to students.
/solutions/
""",
    "data/raw/.gitkeep": "",
}


def lab_files() -> dict[str, bytes]:
    root = collection_root()
    paths = [path for pattern in _COPIED for path in sorted(root.glob(pattern)) if path.is_file()]
    copied = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    for name in [name for name in copied if name.startswith(_SOLUTIONS)]:
        text = copied.pop(name).replace(b"](../", b"](../notebooks/labs/")
        copied["solutions/" + name.removeprefix(_SOLUTIONS)] = text
    for in_the_checkout, in_a_lab in _INSTALLED_CODE.items():
        copied["dvc.yaml"] = copied["dvc.yaml"].replace(in_the_checkout, in_a_lab)
    return copied | {name: text.encode() for name, text in _WRITTEN.items()}


def write_lab(folder: Path) -> tuple[list[str], list[str]]:
    """Write what ``folder`` lacks. Returns the files written, and those kept as they were."""
    files = lab_files()
    for name in files:
        for parent in (folder / name).parents:
            if parent.exists() and not parent.is_dir():
                raise InputError(f"{parent} is in the way: a lab needs a folder there")
    kept = [name for name in files if (folder / name).exists()]
    written = [name for name in files if name not in kept]
    for name in written:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])
    if ".dvc/config" in written and not _in_git(folder):
        Git.init(str(folder)).close()
    return written, kept


def _in_git(folder: Path) -> bool:
    """DVC needs a repository that can hold the lab's files."""
    try:
        with closing(Git(str(folder.resolve()))) as git:
            return not git.is_ignored(str(folder.resolve() / "dvc.yaml"))
    except SCMError:
        return False
