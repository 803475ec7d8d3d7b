"""The client's runner: it sets the pace of its bench."""

from __future__ import annotations

import contextlib

from jitterlab.common.errors import LabError
from jitterlab.common.messages.runner import News, RunTask, Signal
from jitterlab.common.remarks import Reason
from jitterlab.host.runner.share import OpenShare, Runner
from jitterlab.host.runner.signals import Channel, LinkError, connect
from jitterlab.host.runner.watch import Reporter

_SET_UP_S = 300
"""How long another host may take to apply its settings, or to start or stop its loads."""


class Leader:
    def __init__(self, runner: Runner) -> None:
        self.runner, self.plan = runner, runner.plan
        self.reporter = Reporter(runner.host.state, runner.waiter, self.plan["patience_s"])
        self.halt: LabError | None = None
        """Why no further cell can be measured."""
        self._lost: set[str] = set()
        """The roles that have stopped answering during a cell."""

    def run(self) -> None:
        try:
            self.reporter.await_controller()
            for task in self.plan["tasks"]:
                self.reporter.between_cells(task["expected_s"])
                while self._lost:  # So that the next cell is not blamed if they stay away.
                    self._connect(self._lost.pop(), self.plan["patience_s"]).close()
                self._run_task(task)
                if self.runner.spool.full:
                    raise LabError(f"{self.runner.host.name}: the disk is full")
                self.runner.waiter.sleep(0)
                if self.halt:
                    break
        except (LabError, OSError) as error:
            self.halt = error if isinstance(error, LabError) else LabError(str(error))
        self._dismiss_peers()
        self.reporter.report(finished=True, halt=self.halt)

    def _run_task(self, task: RunTask) -> None:
        channels: dict[str, Channel] = {}
        remarks: list[str] = []
        with OpenShare(self.runner, task) as share:
            with share.noting_failure():
                self._measure(share, channels, remarks)
            share.stop_programs()
            # The server before the traffic host, whose iperf3 reports once its clients have left.
            for role, channel in reversed(channels.items()):
                with share.noting_failure(), contextlib.closing(channel):
                    reply = self._exchange(role, channel, Signal(signal="done"))
                    remarks += reply["remarks"]
                    if share.unanswered and reply.get("advice"):
                        share.problems.append(Reason.FAULT.saying(reply["advice"]))
        self.reporter.add(
            News(
                run=task["run"],
                remarks=list(dict.fromkeys([*share.remarks, *remarks])),
                p50_us=share.counts.get("p50_us"),
                max_us=share.counts.get("max_us"),
                missed_deadlines=share.counts.get("missed_deadlines"),
                lost=share.counts.get("lost"),
                skipped=share.counts.get("skipped"),
            )
        )

    def _measure(self, share: OpenShare, channels: dict[str, Channel], remarks: list[str]) -> None:
        share.set_up()
        replies: dict[str, Signal] = {}
        for role in share.task["peers"]:
            if share.remarks or remarks:
                return
            channels[role] = self._connect(role, self.plan["patience_s"])
            hello = Signal(signal="ready", run=share.task["run"], mac=share.mac)
            replies[role] = self._exchange(role, channels[role], hello)
            share.peers.append(role)
            remarks += replies[role]["remarks"]
        if share.remarks or remarks:
            return
        share.start_loads()
        for role, channel in channels.items():
            remarks += self._exchange(role, channel, Signal(signal="ready"))["remarks"]
        if not remarks:
            share.measure(replies["server"]["mac"] if "server" in replies else "")

    def _connect(self, role: str, patience_s: float) -> Channel:
        peer = self.plan["peers"][role]
        source, waiter = str(self.plan["context"]["address"]), self.runner.waiter
        try:
            return connect(
                source, (peer["address"], peer["port"]), self.plan["token"], waiter, patience_s
            )
        except LinkError as error:
            why = f"cannot reach the {role}'s runner at {error}; check the link and firewall"
            self.halt = LabError(why)
            raise self.halt from None

    def _exchange(self, role: str, channel: Channel, signal: Signal) -> Signal:
        """Signal and wait for the answer. A peer acknowledges at once, then takes its time."""
        try:
            channel.send(signal)
            channel.receive(self.runner.waiter, self.plan["patience_s"])
            return channel.receive(self.runner.waiter, _SET_UP_S)
        except LinkError as error:
            self._lost.add(role)
            raise LabError(f"lost touch with the {role}: {error}") from None

    def _dismiss_peers(self) -> None:
        """Let the other runners close their ports. The controller ends any that miss this."""
        halt = self.halt
        for role in self.plan["peers"]:
            with contextlib.suppress(LabError), contextlib.closing(self._connect(role, 0)) as peer:
                peer.send(Signal(signal="done"))
        self.halt = halt
