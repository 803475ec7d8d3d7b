"""One of the collection's playbooks as a child process, and what it says."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from jitterlab.resources import collection_root

_EVENT = "\x1e"
_DEFAULTS = {
    "ANSIBLE_FORKS": "64",
    "ANSIBLE_PIPELINING": "true",
    "ANSIBLE_PYTHON_INTERPRETER": "auto_silent",
}
_FORCED = {
    "ANSIBLE_STDOUT_CALLBACK": "jitterlab.lab.events",
    "ANSIBLE_NOCOLOR": "1",
    "ANSIBLE_FORCE_COLOR": "0",
    "ANSIBLE_BECOME_ASK_PASS": "0",
    "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
}


@dataclass(frozen=True)
class Hosts:
    """Where a playbook runs, and how it gets in."""

    inventories: Sequence[Path]
    extra_vars: Sequence[str] = ()
    """As ``ansible-playbook -e`` takes them."""
    become_password: str | None = field(default=None, repr=False)


class PlayEvent(NamedTuple):
    kind: str
    """``task``, ``failure``, ``result``, or ``line`` for whatever else was printed."""
    text: str
    host: str = ""
    result: Mapping[str, Any] | None = None


def as_text(value: object) -> dict[str, str]:
    """A value for Ansible's JSON files that is never taken for a template."""
    return {"__ansible_unsafe": str(value)}


class Playbook:
    """It has a session of its own, so that Ctrl-C reaches only us."""

    def __init__(
        self,
        name: str,
        hosts: Hosts,
        variables: Mapping[str, object],
        environment: Mapping[str, str] | None = None,
    ) -> None:
        ours = {key: as_text(value) for key, value in variables.items() if value is not None}
        argv = [sys.executable, "-Wignore", "-m", "ansible.cli.playbook"]
        argv += [str(collection_root() / "playbooks" / f"{name}.yml")]
        argv += [f"--inventory={path}" for path in hosts.inventories]
        argv += [f"--extra-vars={text}" for text in (*hosts.extra_vars, json.dumps(ours))]
        argv += [] if hosts.become_password is None else ["--become-password-file=-"]
        self._process = subprocess.Popen(
            argv,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**_DEFAULTS, **os.environ, **_FORCED, **(environment or {})},
            start_new_session=True,
        )
        assert self._process.stdin
        assert self._process.stdout
        with contextlib.suppress(BrokenPipeError), self._process.stdin as stdin:
            stdin.write((hosts.become_password or "").encode())
        # Ansible hangs once nobody reads its output, and it should finish even if we are killed.
        with self._process.stdout as printed:
            self._relay = subprocess.Popen(
                ["sh", "-c", "cat; cat >/dev/null"],
                stdin=printed,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        assert self._relay.stdout
        self._output, self._unread = self._relay.stdout, b""
        self.pid = self._process.pid

    def fileno(self) -> int:
        return self._output.fileno()

    @property
    def ended(self) -> bool:
        return self._output.closed

    def read(self) -> list[PlayEvent]:
        """What it has said since. This waits, unless ``select`` has called it readable."""
        chunk = os.read(self.fileno(), 1 << 16)
        *lines, self._unread = (self._unread + (chunk or b"\n")).split(b"\n")
        if not chunk:
            self._output.close()
        return [_event(line.decode(errors="replace")) for line in lines if line.strip()]

    def events(self) -> Iterator[PlayEvent]:
        while not self.ended:
            yield from self.read()

    def wait(self) -> int:
        if self.ended:
            self._relay.wait()
        return self._process.wait()

    def terminate(self) -> None:
        if self._process.poll() is None:
            os.killpg(self.pid, signal.SIGTERM)


def _event(line: str) -> PlayEvent:
    if line.startswith(_EVENT):
        with contextlib.suppress(ValueError):
            return PlayEvent(**json.loads(line[1:]))
    return PlayEvent("line", line)
