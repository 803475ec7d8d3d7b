"""The files and tools of the machine that boots. Tests put a folder in place of ``/``."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

from jitterlab.common import shell
from jitterlab.common.files import write_atomic


class Machine:
    def __init__(self, root: Path = Path("/")) -> None:
        self.root = root

    def path(self, name: str) -> Path:
        return self.root / name.lstrip("/")

    def read(self, name: str) -> str:
        """A file's text, exact enough to be written back. Empty if there is no such file."""
        try:
            return self.path(name).read_bytes().decode(errors="surrogateescape")
        except (FileNotFoundError, NotADirectoryError):
            return ""

    def write(self, name: str, content: str | bytes) -> None:
        """Replace a file durably, keeping its permissions and any link to it."""
        path = self.path(name).resolve()
        data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
        write_atomic(path, data, path.stat().st_mode if path.exists() else 0o644)

    def remove(self, name: str) -> None:
        self.path(name).unlink(missing_ok=True)

    def run(self, *argv: object, timeout: float = 600) -> str:
        return shell.run(*argv, timeout=timeout)

    def reboot(self, *arguments: str) -> None:
        """Reboot in a moment, once the caller has had its reply."""
        subprocess.Popen(
            ["sh", "-c", 'sync; sleep 2; exec reboot "$@"', "sh", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            env={"PATH": shell.tool_path()},
        )

    @property
    def release(self) -> str:
        return self.read("/proc/sys/kernel/osrelease").strip()

    @property
    def architecture(self) -> str:
        return os.uname().machine

    @property
    def realtime(self) -> bool:
        return bool(re.search(r"\bPREEMPT[_ ]RT\b", self.read("/proc/sys/kernel/version")))

    @property
    def cmdline(self) -> list[str]:
        return self.read("/proc/cmdline").split()

    @property
    def boot_id(self) -> str:
        return self.read("/proc/sys/kernel/random/boot_id").strip()

    @property
    def last_cpu(self) -> int:
        """What ``N`` means in a boot argument. It need not be online, or even present."""
        listed = (self.read(f"/sys/devices/system/cpu/{kind}") for kind in ("possible", "online"))
        return max(map(int, re.findall(r"\d+", " ".join(listed))), default=0)

    @property
    def has_systemd(self) -> bool:
        return self.path("/run/systemd/system").is_dir()

    @property
    def is_raspberry_pi(self) -> bool:
        return self.read("/proc/device-tree/model").startswith("Raspberry Pi")
