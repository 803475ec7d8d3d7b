"""The code that a stage depends on."""

from __future__ import annotations

from pathlib import Path

from jitterlab.pipeline import digests
from jitterlab.pipeline.layout import PIPELINE
from jitterlab.resources import package_root

LINK = Path(".jitterlab/code")
"""In a lab, DVC sees the installed package through this link."""
_PREFIX = "${code}/"


def pipeline_text() -> str:
    return PIPELINE.read_text(encoding="utf-8-sig", errors="replace") if PIPELINE.exists() else ""


def link_the_package() -> None:
    """Point the link at the code that is running, if the pipeline uses it."""
    if f"code: {LINK.as_posix()}" not in pipeline_text():
        return
    LINK.parent.mkdir(exist_ok=True)
    if LINK.resolve() != package_root().resolve():
        LINK.unlink(missing_ok=True)
        LINK.symlink_to(package_root(), target_is_directory=True)
    # The stage's output, since DVC must never own the code itself.
    LINK.with_name("linked").write_bytes(b"`jitterlab results link` made the link beside this.\n")


def declared(stage: str) -> list[str]:
    """The parts of the package among a stage's ``deps``."""
    from ruamel.yaml import YAML

    found = (YAML(typ="safe").load(pipeline_text()) or {}).get("stages", {}).get(stage, {})
    deps: list[str] = found.get("do", found).get("deps", [])
    return [dep.removeprefix(_PREFIX) for dep in deps if dep.startswith(_PREFIX)]


def digest_of(stage: str) -> str:
    """Of all the package, for a stage that names no part of it."""
    return digests.of_files(package_root() / part for part in declared(stage) or ["."])
