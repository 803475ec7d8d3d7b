"""``jitterlab watch`` inside a guest, as a user would type it there."""

import io
import re
import shlex
import subprocess
import sys
import sysconfig
import tarfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

from jitterlab.store.find import find_runs
from jitterlab.vm import kinds
from jitterlab.vm import lab as vm_lab
from support.guests import REPO, running_lab

_PACKAGES = (
    *(
        "numpy*",
        "scipy*",
        "pyarrow",
        "click",
        "chardet",
        "*__mypyc*",
        "psutil",
        "filelock",
        "ruamel",
        "pydantic*",
    ),
    *("annotated_types", "typing_extensions.py", "typing_inspection", "jitterlab*-info"),
)
_UNUSED = ("tests", "include", "*flight*")
_FRONT_DOOR = "from jitterlab.cli import main; main(prog_name='jitterlab')"
JITTERLAB = f"env PYTHONPATH=/opt/lab python3 -c {shlex.quote(_FRONT_DOOR)}"
INSTANCES = "ls /sys/kernel/tracing/instances"


@contextmanager
def watching_lab(folder, **options):
    """One guest with the command and the planted program. NumPy needs SSE 4.2."""
    kind = kinds.KINDS["minimal"]
    cpu = f"{kind.platform.emulated_cpu},+ssse3,+sse4.1,+sse4.2,+popcnt"
    newer = replace(kind, platform=replace(kind.platform, emulated_cpu=cpu))
    with mock.patch.dict(kinds.KINDS, minimal=newer), running_lab(folder, **options) as lab:
        guest = lab["client"]
        version = guest.ssh("python3 -c 'import sys; print(sys.version_info[:2])'").strip()
        assert version == str(sys.version_info[:2]), "the guest is lent our Python packages"
        site = Path(sysconfig.get_path("platlib"))
        send(guest, site, [path.name for pattern in _PACKAGES for path in site.glob(pattern)])
        install(guest, folder)
        yield lab


def install(guest, folder):
    send(guest, REPO / "src", ["jitterlab"])
    guest.put(build_planted(Path(folder)), "/usr/bin/planted")
    guest.ssh("chmod +x /usr/bin/planted")


def build_planted(folder):
    source, binary = Path(__file__).with_name("planted.c"), folder / "planted"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-pthread", "-o", binary, source], check=True)
    return binary


def send(guest, folder, names):
    unused = [f"--exclude={pattern}" for pattern in _UNUSED]
    with subprocess.Popen(["tar", "c", *unused, *names], cwd=folder, stdout=subprocess.PIPE) as tar:
        unpack = "mkdir -p /opt/lab && tar x --no-same-owner -C /opt/lab"
        subprocess.run([*vm_lab.ssh_command(guest.folder, guest.name), unpack], stdin=tar.stdout)
    assert tar.returncode == 0


@dataclass
class Watch:
    status: int
    output: str
    campaign: Path

    @property
    def runs(self):
        return {run.record.factors["thread"]: run for run in find_runs([self.campaign])}

    @property
    def planted(self):
        """By the program's own word: each fault, and when it began."""
        return [(f, int(ns)) for f, ns in re.findall(r"^planted (\w+) (\d+)$", self.output, re.M)]

    @property
    def cycles(self):
        return int(re.search(r"^cycles (\d+)$", self.output, re.M)[1])


def command(arguments):
    return f"{JITTERLAB} watch --data-dir /var/tmp/data --campaign c {arguments}"


def watch(guest, folder, arguments, around="{}"):
    """``around`` is a shell command with a place for ours."""
    guest.ssh("rm -rf /var/tmp/data")
    script = around.replace("{}", command(arguments))
    output, _, status = guest.ssh(f"exec 2>&1; ({script}); echo -n $?").rpartition("\n")
    print(output)
    return Watch(int(status), output, fetch(guest, folder))


def fetch(guest, folder):
    packed = guest._ssh("tar c -C /var/tmp/data raw").stdout
    if packed.strip(b"\0"):
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(folder, filter="data")
    return folder / "raw" / "c"


def traces_of_us(guest):
    processes = "grep -l jitterlab-watch /proc/[0-9]*/comm"
    return guest.ssh(f"{INSTANCES}; ls -d /run/jitterlab-watch; {processes}", check=False).split()
