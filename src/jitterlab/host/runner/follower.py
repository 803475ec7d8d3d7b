"""The runner of a server or traffic host: it keeps step with the client."""

from __future__ import annotations

import contextlib
import time
from typing import Any

from jitterlab.common.errors import LabError
from jitterlab.host.jobs.site import StoppedError
from jitterlab.host.runner.part import Part, Runner
from jitterlab.host.runner.signals import Channel, LinkError, Listener


class Follower:
    def __init__(self, runner: Runner) -> None:
        self.runner, plan = runner, runner.plan
        self.open_tasks = {task["run"]: task for task in plan["tasks"]}
        own = plan["peers"][plan["role"]]
        self.listener = Listener(own["address"], own["port"], plan["client"], plan["token"])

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

    def _take_part(self, task: dict[str, Any], channel: Channel, client_mac: str) -> None:
        channel.send("heard")
        with Part(self.runner, task) as part:
            try:
                with part.noting_failure():
                    part.set_up(client_mac)
                if self._answer(part, channel) == "ready":
                    with part.noting_failure():
                        part.start_loads()
                        part.begin()
                    self._answer(part, channel)
            except LinkError as error:
                part.cut_short.append(f"lost touch with the client: {error}")
                raise LabError(part.cut_short[-1]) from None
        channel.send("done", remarks=self._remarks(part))

    def _answer(self, part: Part, channel: Channel) -> str:
        """Say that we are ready, then sleep until the client's next signal."""
        channel.send("ready", remarks=self._remarks(part), mac=part.mac)
        signal: str = channel.receive(self.runner.waiter, part.task["limit_s"])["signal"]
        channel.send("heard")
        return signal

    def _remarks(self, part: Part) -> list[str]:
        return [f"{self.runner.host.name}: {remark}" for remark in part.remarks]
