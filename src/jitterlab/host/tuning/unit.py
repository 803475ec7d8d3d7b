"""The systemd unit that runs ``service``: what makes tuning outlast a reboot."""

from __future__ import annotations

import json
import sys

from jitterlab.common import files
from jitterlab.common.errors import LabError
from jitterlab.host.api import Host
from jitterlab.host.tuning import system

NAME = "jitterlab-tuning.service"
_FILE = f"/etc/systemd/system/{NAME}"
_ENABLED = f"/etc/systemd/system/multi-user.target.wants/{NAME}"
_TEXT = """\
# Written by jitterlab's provision.yml; restore.yml removes it.
[Unit]
Description=jitterlab tuning profile
After=network.target irqbalance.service tuned.service systemd-sysctl.service sys-kernel-debug.mount
# Nobody logs in to a half-tuned host. The time limit bounds the wait.
Before=ssh.service sshd.service

[Service]
Type=notify
RemainAfterExit=yes
TimeoutStartSec=5min
WorkingDirectory={bundle}
ExecStart={command}

[Install]
WantedBy=multi-user.target
"""


def command(host: Host, job: str) -> list[str]:
    """Runs one of ``service``'s jobs, from within the bundle."""
    module = "jitterlab.host.tuning.service"
    return [sys.executable, "-ES", "-m", module, job, host.name, str(host.home), str(host.state)]


def _text(host: Host) -> str:
    words = (json.dumps(word).replace("$", "$$") for word in command(host, "hold"))
    return _TEXT.format(bundle=host.bundle, command=" ".join(words)).replace("%", "%%")


def is_installed() -> bool:
    return system.path(_FILE).exists()


def is_current(host: Host) -> bool:
    """Whether it is enabled, running, and this version's."""
    if system.read(_FILE) != _text(host).strip() or not system.path(_ENABLED).exists():
        return False
    try:
        system.run("systemctl", "is-active", NAME)
    except LabError:
        return False
    return True


def install(host: Host) -> None:
    """Start it afresh. It takes the journal's lock, so the caller must not hold that."""
    if system.read(_FILE) != _text(host).strip() or not system.path(_ENABLED).exists():
        files.write_atomic(system.path(_FILE), _text(host))
        system.run("systemctl", "enable", NAME)
        files.sync_folder(system.path(_ENABLED).parent)
    system.run("systemctl", "restart", NAME)


def remove() -> None:
    system.run("systemctl", "disable", "--now", "--no-reload", NAME)
    system.path(_FILE).unlink()
    system.run("systemctl", "daemon-reload")
