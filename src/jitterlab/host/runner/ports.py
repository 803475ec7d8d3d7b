"""Trying a campaign's ports, before anything slow is done for it.

A detached process answers on the ports of a server or traffic host, until it is dismissed or its
timer ends it.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.common.messages.ports import Call, Closed, Port, name
from jitterlab.common.messages.tuning import TuningContext
from jitterlab.host.api import Host
from jitterlab.host.tuning import link, system

_ANSWERER = (
    "import json, sys; sys.path.insert(0, sys.argv[1]); "
    "from jitterlab.host.runner.ports import answer; answer(*json.loads(sys.argv[2]))"
)
_HELLO = b"jitterlab"
_LIFETIME_S = 600
_ATTEMPT_S = 0.5
_KINDS = {"tcp": socket.SOCK_STREAM, "udp": socket.SOCK_DGRAM}


class _Address:
    """The test address. Where only provisioning will add it, it is borrowed for the trial."""

    def __init__(self, context: TuningContext, may_borrow: bool) -> None:
        self.text, self._interface = str(context["address"]), context.get("interface")
        self.family = socket.AF_INET6 if ":" in self.text else socket.AF_INET
        prefix = context.get("prefix") or (64 if ":" in self.text else 24)
        self._knob = link.Address(str(self._interface), f"{self.text}/{prefix}")
        self._may_borrow = may_borrow and bool(self._interface)
        self._borrowed = self._raised = False

    def ensure(self) -> None:
        """Called again and again, since a network manager may delete it at any moment."""
        if self._may_borrow and not link.is_up(self._knob.subject):
            link.Up(self._knob.subject).write("up")
            self._raised = True
        if link.holders(self.text):
            return
        if not self._may_borrow:
            raise LabError(f"the host does not have {self.text}; add it, or run provision.yml")
        self._knob.write("present")
        self._borrowed = True

    def close(self) -> None:
        if self._borrowed:
            self._knob.undo("absent")
        if self._raised:
            link.Up(self._knob.subject).undo("down")


def listen(host: Host, context: TuningContext, may_borrow: bool, ports: list[Port]) -> None:
    """Start the process that answers."""
    dismiss(host.state)
    arguments = json.dumps([str(host.state), context, may_borrow, ports])
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _ANSWERER, host.bundle, arguments],
        cwd="/",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout
    with process.stdout as said:
        if (words := said.read().decode().strip()) != "ready":
            raise LabError(words or "the ports could not be opened for their trial")


def dismiss(state: Path) -> None:
    """End the process that answers, if there is one, and wait until it has tidied up."""
    with contextlib.suppress(OSError):
        descriptor = os.open(state / "ports.fifo", os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(descriptor, b".")
            closed = select.poll()
            closed.register(descriptor, select.POLLERR)
            closed.poll(30_000)
        finally:
            os.close(descriptor)
    (state / "ports.fifo").unlink(missing_ok=True)


def answer(state: str, context: TuningContext, may_borrow: bool, ports: list[Port]) -> None:
    """The detached process. Standard output says ``ready``, or why not, and is then closed."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    fifo = Path(state, "ports.fifo")
    try:
        with contextlib.ExitStack() as stack:
            os.mkfifo(fifo, 0o600)
            dismissal = os.open(fifo, os.O_RDWR)  # It closes with the process.
            stack.callback(fifo.unlink, missing_ok=True)
            address = stack.enter_context(contextlib.closing(_Address(context, may_borrow)))
            address.ensure()
            sockets = [stack.enter_context(_bound(address, port)) for port in ports]
            print("ready", flush=True)
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            _serve(address, sockets, dismissal)
    except (LabError, OSError) as error:
        print(error)


def _bound(address: _Address, port: Port) -> socket.socket:
    where = (address.text, port["number"])
    try:
        if port["protocol"] == "tcp":
            return socket.create_server(where, family=address.family)
        bound = socket.socket(address.family, socket.SOCK_DGRAM)
        bound.bind(where)
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise LabError(f"cannot listen on {name(port)} of {address.text}: {why}") from None
    return bound


def _serve(address: _Address, sockets: list[socket.socket], dismissal: int) -> None:
    by_descriptor = {each.fileno(): each for each in sockets}
    deadline = time.monotonic() + _LIFETIME_S
    while time.monotonic() < deadline:
        readable = select.select([dismissal, *by_descriptor], [], [], _ATTEMPT_S)[0]
        if dismissal in readable:
            return
        if not readable:
            address.ensure()
        for descriptor in readable:
            with contextlib.suppress(OSError):
                _greet(by_descriptor[descriptor])


def _greet(ready: socket.socket) -> None:
    if ready.type == socket.SOCK_STREAM:
        with ready.accept()[0] as connection:
            connection.sendall(_HELLO)
        return
    words, origin = ready.recvfrom(len(_HELLO))
    if words == _HELLO:
        ready.sendto(_HELLO, origin)


def call(
    context: TuningContext, may_borrow: bool, calls: list[Call], patience_s: float
) -> list[Closed]:
    """The ports that do not answer."""
    with contextlib.closing(_Address(context, may_borrow)) as source:
        start = time.monotonic()
        found_at: dict[str, float] = {}
        waiting = calls
        with ThreadPoolExecutor(len(calls)) as pool:
            while waiting:
                source.ensure()
                began = time.monotonic()
                answered = list(pool.map(lambda each: _answers(source, each), waiting))
                waiting = [each for each, ok in zip(waiting, answered) if not ok]
                hosts = {each["address"] for each in waiting}
                for host in hosts:
                    if _is_there(host):
                        found_at.setdefault(host, began)
                    else:
                        found_at.pop(host, None)
                # A link may take long to come up, but a port of a host that is there answers soon.
                ends = (
                    found_at[h] + patience_s / 10 if h in found_at else start + patience_s
                    for h in hosts
                )
                if all(began > end for end in ends):
                    break
                time.sleep(max(0, began + _ATTEMPT_S - time.monotonic()))
    return [
        Closed(
            protocol=each["protocol"],
            number=each["number"],
            address=each["address"],
            fate="blocked" if each["address"] in found_at else "no host",
        )
        for each in waiting
    ]


def _answers(source: _Address, to: Call) -> bool:
    try:
        with socket.socket(source.family, _KINDS[to["protocol"]]) as connection:
            connection.settimeout(_ATTEMPT_S)
            connection.bind((source.text, 0))
            connection.connect((to["address"], to["number"]))
            if to["protocol"] == "udp":
                connection.send(_HELLO)
            return connection.recv(len(_HELLO)) == _HELLO
    except OSError:
        return False


def _is_there(address: str) -> bool:
    """Whether the next hop has answered ARP or neighbour discovery, which firewalls let pass."""
    try:
        (route,) = json.loads(system.run("ip", "-j", "route", "get", address))
        known = json.loads(
            system.run("ip", "-j", "neighbour", "show", route.get("gateway", address))
        )
    except LabError:
        return False
    return any("lladdr" in entry for entry in known)
