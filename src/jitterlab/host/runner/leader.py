"""The client's runner: it sets the pace of its bench."""

from __future__ import annotations

import contextlib
from typing import Any

from jitterlab.common.errors import LabError
from jitterlab.host.runner.part import Part, Runner
from jitterlab.host.runner.signals import Channel, LinkError, connect
from jitterlab.host.runner.watch import Reporter

_SET_UP_S = 300
"""How long another host may take to apply its settings, or to start or stop its loads."""
_NEWS = ("p50_us", "p99_us", "max_us", "missed_deadlines")


class Leader:
    def __init__(self, runner: Runner) -> None:
        self.runner, self.plan = runner, runner.plan
        self.reporter = Reporter(runner.host.state, runner.waiter, self.plan["patience_s"])
        self.halt: str | None = None
        """Why no further cell can be measured."""

    def run(self) -> None:
        try:
            self.reporter.await_controller()
            for task in self.plan["tasks"]:
                self.reporter.between_cells(task["expected_s"])
                self._run_task(task)
                if self.runner.spool.full:
                    raise LabError(f"{self.runner.host.name}: the disk is full")
                self.runner.waiter.sleep(0)
                if self.halt:
                    break
        except (LabError, OSError) as error:
            self.halt = str(error)
        self._dismiss_peers()
        self.reporter.report(finished=True, halt=self.halt)

    def _run_task(self, task: dict[str, Any]) -> None:
        channels: dict[str, Channel] = {}
        remarks: list[str] = []
        with Part(self.runner, task) as part:
            with part.noting_failure():
                self._measure(part, channels, remarks)
            part.stop_programs()
            # The server before the traffic host, whose iperf3 reports once its clients have left.
            for role, channel in reversed(channels.items()):
                with part.noting_failure(), contextlib.closing(channel):
                    remarks += self._exchange(role, channel, "done")["remarks"]
        self.reporter.add(
            {
                "run": task["run"],
                "remarks": list(dict.fromkeys([*part.remarks, *remarks])),
                **{key: part.counts.get(key) for key in _NEWS},
            }
        )

    def _measure(self, part: Part, channels: dict[str, Channel], remarks: list[str]) -> None:
        part.set_up()
        replies = {}
        for role in part.task["peers"]:
            if part.remarks or remarks:
                return
            channels[role] = self._connect(role, self.plan["patience_s"])
            hello = {"run": part.task["run"], "mac": part.mac}
            replies[role] = self._exchange(role, channels[role], "ready", **hello)
            part.peers.append(role)
            remarks += replies[role]["remarks"]
        if part.remarks or remarks:
            return
        part.start_loads()
        for role, channel in channels.items():
            remarks += self._exchange(role, channel, "ready")["remarks"]
        if not remarks:
            part.measure(replies.get("server", {}).get("mac", ""))

    def _connect(self, role: str, patience_s: float) -> Channel:
        peer = self.plan["peers"][role]
        source, waiter = self.plan["context"]["address"], self.runner.waiter
        try:
            return connect(
                source, (peer["address"], peer["port"]), self.plan["token"], waiter, patience_s
            )
        except LinkError as error:
            self.halt = f"cannot reach the {role}'s runner at {error}; check the link and firewall"
            raise LabError(self.halt) from None

    def _exchange(self, role: str, channel: Channel, signal: str, **facts: Any) -> dict[str, Any]:
        """Signal and wait for the answer. A peer acknowledges at once, then takes its time."""
        try:
            channel.send(signal, **facts)
            channel.receive(self.runner.waiter, self.plan["patience_s"])
            return channel.receive(self.runner.waiter, _SET_UP_S)
        except LinkError as error:
            raise LabError(f"lost touch with the {role}: {error}") from None

    def _dismiss_peers(self) -> None:
        """Let the other runners close their ports. The controller ends any that miss this."""
        halt = self.halt
        for role in self.plan["peers"]:
            with contextlib.suppress(LabError), contextlib.closing(self._connect(role, 0)) as peer:
                peer.send("done")
        self.halt = halt
