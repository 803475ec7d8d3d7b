import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

REPO = Path(__file__).resolve().parent.parent


def pytest_sessionstart():
    """Fetch the reference campaigns that are missing, as `make setup` does."""
    pointers = REPO.glob("data/raw/reference-*.dvc")
    if missing := [path for path in pointers if not path.with_suffix("").exists()]:
        pull = [sys.executable, "-m", "dvc", "pull", "--quiet", "--remote", "reference"]
        subprocess.run([*pull, *missing], cwd=REPO, check=True)


def pytest_collection_modifyitems(items):
    if os.geteuid() != 0:
        for item in items:
            if item.get_closest_marker("lab"):
                item.add_marker(pytest.mark.skip(reason="needs root; run `make test`"))


@pytest.fixture(scope="session")
def repo():
    return REPO


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    """The probe, built from the current source."""
    with FileLock(tmp_path_factory.getbasetemp().parent / "jitterprobe.lock"):
        subprocess.run(["make", "-s", "-C", REPO / "responder"], check=True)
    return REPO / "responder" / "jitterprobe"
