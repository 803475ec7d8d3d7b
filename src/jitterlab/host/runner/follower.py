"""The runner of a server or traffic host: it keeps step with the client."""

from __future__ import annotations

import contextlib
import time

from jitterlab.common.errors import LabError
from jitterlab.common.messages import ports
from jitterlab.common.messages.runner import RunTask, Signal
from jitterlab.common.remarks import Reason
from jitterlab.host import firewall
from jitterlab.host.jobs.surroundings import StoppedError
from jitterlab.host.runner.share import OpenShare, Runner
from jitterlab.host.runner.signals import Channel, LinkError, Listener


class Follower:
    def __init__(self, runner: Runner) -> None:
        self.runner, plan = runner, runner.plan
        self.open_tasks = {task["run"]: task for task in plan["tasks"]}
        own = plan["peers"][plan["role"]]
        self.listener = Listener(own["address"], own["port"], str(plan["client"]), plan["token"])

    def run(self) -> None:
        deadline = time.monotonic() + self.runner.plan["lifetime_s"]
        with contextlib.suppress(StoppedError):
            while self.open_tasks and not self.runner.spool.full:
                arrival = self.listener.accept(self.runner.waiter, deadline)
                if arrival is None or arrival[1]["signal"] == "done":
                    return
                channel, hello = arrival
                with contextlib.closing(channel), contextlib.suppress(LinkError):
                    if hello["run"] in self.open_tasks:
                        self._take_part(self.open_tasks.pop(hello["run"]), channel, hello["mac"])

    def _take_part(self, task: RunTask, channel: Channel, client_mac: str) -> None:
        channel.send(Signal(signal="heard"))
        with OpenShare(self.runner, task) as share:
            try:
                with share.noting_failure():
                    share.set_up(client_mac)
                if self._answer(share, channel) == "ready":
                    with share.noting_failure():
                        share.start_loads()
                        share.begin()
                    self._answer(share, channel)
            except LinkError as error:
                text = f"lost touch with the client: {error}"
                raise LabError(text, code=Reason.CUT_SHORT.value) from None
        channel.send(
            Signal(signal="done", remarks=self._remarks(share), advice=self._advice(share))
        )

    def _advice(self, share: OpenShare) -> str:
        """How to open the responder's port, if no request came and this host has a firewall."""
        probe, context = share.task["probe"], self.runner.plan["context"]
        call = ports.of_probe(probe) if probe and share.counts.get("received") == 0 else None
        found = call and firewall.find(context.get("interface"), call["address"])
        if not call or not found:
            return ""
        opening = " && ".join(ports.commands(found, call, call["address"]))
        return f"no request reached {self.runner.host.name}; to open its firewall, run: {opening}"

    def _answer(self, share: OpenShare, channel: Channel) -> str:
        """Say that we are ready, then sleep until the client's next signal."""
        channel.send(Signal(signal="ready", remarks=self._remarks(share), mac=share.mac))
        signal = channel.receive(self.runner.waiter, share.task["limit_s"])["signal"]
        channel.send(Signal(signal="heard"))
        return signal

    def _remarks(self, share: OpenShare) -> list[str]:
        return [f"{self.runner.host.name}: {remark}" for remark in share.remarks]
