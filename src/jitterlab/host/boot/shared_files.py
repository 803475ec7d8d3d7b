"""Boot files that every kernel shares, and that a new kernel's package writes over.

They are set aside during an installation, so that the fall-back boots as it did before.
"""

from __future__ import annotations

import shutil
from pathlib import Path

from jitterlab.host.boot.plan import BootPlan


def set_aside(plan: BootPlan) -> None:
    put_back(plan)  # Of an installation that was cut short.
    if not (names := plan.working_loader().shared_files()):
        return
    draft = _folder(plan) / "draft"
    for name in names:
        copy = draft / name.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(plan.machine.path(name), copy)
    plan.machine.run("sync")
    draft.rename(_folder(plan) / plan.machine.release)


def put_back(plan: BootPlan) -> None:
    """Unless their kernel has been upgraded since, and has brought its own."""
    if not _folder(plan).exists():
        return
    machine, loader = plan.machine, plan.working_loader()
    for saved in _folder(plan).iterdir():
        if saved.name not in loader.releases():
            continue
        copies = {f"/{p.relative_to(saved)}": p for p in saved.rglob("*") if p.is_file()}
        for name in set(loader.shared_files()) - copies.keys():
            machine.remove(name)
        for name, copy in copies.items():
            content, now = copy.read_bytes(), machine.path(name)
            if not now.exists() or now.read_bytes() != content:
                machine.write(name, content)
    shutil.rmtree(_folder(plan))


def _folder(plan: BootPlan) -> Path:
    return plan.state / "shared-boot-files"
