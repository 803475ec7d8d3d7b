"""The packages that tuning installed, and removing them with all else of ours."""

from __future__ import annotations

import shutil
from contextlib import suppress

from jitterlab.common import files, shell
from jitterlab.common.errors import InputError
from jitterlab.common.messages.tuning import TuningResult
from jitterlab.host import lock, package_locks
from jitterlab.host.api import Host
from jitterlab.host.tuning import guards, journal, system


def note_packages(host: Host, packages: list[str]) -> TuningResult:
    before = _noted(host)
    after = sorted({*before, *packages})
    if after != before and not host.check_mode:
        files.write_json(journal.folder(host) / "packages.json", after)
    return _outcome(before, after)


def remove(host: Host) -> TuningResult:
    """Results that wait to be collected stay."""
    packages = _noted(host)
    guards.refuse(guards.measuring(host))
    if host.check_mode:
        return _outcome(packages, [])
    if journal.load_profile(host).settings or journal.Journal(host).entries:
        raise InputError("the host is still tuned, and its records say how to undo that")
    if packages:
        # Unlike apt and dnf, these refuse to take along what has come to depend on them.
        removal = ["dpkg", "--purge"] if shell.which("dpkg") else ["rpm", "-e"]
        package_locks.patiently(lambda: system.run(*removal, *packages), system.ROOT)
    shutil.rmtree(journal.folder(host), ignore_errors=True)
    # On the controller, other hosts run from the same bundles.
    if not host.is_controller and not lock.read_claim(host.state):
        for name in ("bundles", "probes"):
            shutil.rmtree(host.home / name, ignore_errors=True)
        for folder in (host.state, host.home):
            with suppress(OSError):
                folder.rmdir()
    return _outcome(packages, [])


def _noted(host: Host) -> list[str]:
    return files.read_json(journal.folder(host) / "packages.json") or []


def _outcome(before: list[str], after: list[str]) -> TuningResult:
    return {
        "changed": before != after,
        "diff": {"before": {"packages": " ".join(before)}, "after": {"packages": " ".join(after)}},
    }
