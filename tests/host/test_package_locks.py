"""The real apt-get and dpkg, on a root of their own, beside a process that holds their lock."""

import contextlib
import subprocess
import sys
import threading

import pytest

from jitterlab.common.errors import LabError
from jitterlab.common.shell import run, which
from jitterlab.host import package_locks

pytestmark = pytest.mark.skipif(not which("apt-get"), reason="needs apt")
HOLD = (
    "import fcntl, sys; f = open(sys.argv[1], 'w'); fcntl.lockf(f, 2); print(flush=True); input()"
)


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(package_locks, "_POLL_S", 0.01)
    for folder in ("var/lib/dpkg/updates", "var/lib/apt/lists", "var/cache/apt", "etc/apt"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "var/lib/dpkg/status").touch()
    (tmp_path / "apt.conf").write_text(f'Dir "{tmp_path}";')
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    return tmp_path


@contextlib.contextmanager
def held(path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-S", "-c", HOLD, path], **pipes) as holder:
        holder.stdout.readline()
        yield holder
        holder.kill()


@pytest.mark.parametrize(
    ("lock", "command"),
    [
        ("var/lib/apt/lists/lock", "apt-get -qy update"),
        ("var/lib/dpkg/lock-frontend", "dpkg --root={0} --log={0}/log --force-not-root --purge x"),
    ],
)
def test_tool_that_loses_the_race_for_its_lock_runs_again(root, lock, command):
    endings = []
    with contextlib.ExitStack() as stack:

        def tool():
            holder = None if endings else stack.enter_context(held(root / lock))
            endings.append("failed")
            try:
                run(*command.format(root).split())
                endings[-1] = "done"
            finally:
                if holder:
                    threading.Timer(0.3, holder.kill).start()

        package_locks.patiently(tool, root)
    assert endings == ["failed", "done"]


def test_endless_wait_names_the_holder_and_other_failures_are_not_retried(root, monkeypatch):
    with pytest.raises(LabError, match="`false` failed"):
        package_locks.patiently(lambda: run("false"), root)
    monkeypatch.setattr(package_locks, "PATIENCE_S", 0.05)
    with held(root / "var/lib/dpkg/lock") as holder, pytest.raises(LabError) as raised:
        package_locks.patiently(pytest.fail, root)
    assert f"(process {holder.pid}) holds /var/lib/dpkg/lock" in str(raised.value)
