"""Follows the experiment playbook to its end, and has the stop playbook end it on Ctrl-C."""

from __future__ import annotations

import os
import select
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from jitterlab.drive.display import Display
from jitterlab.drive.playbook import Hosts, Playbook, PlayEvent
from jitterlab.drive.stopping import stop_signals
from jitterlab.errors import LabError
from jitterlab.store.incoming import Incoming


class CampaignEnd(NamedTuple):
    complete: bool
    interrupted: bool
    failures: list[str]


def measure(
    hosts: Hosts,
    data_dir: Path,
    name: str,
    variables: Mapping[str, object],
    planned_s: float,
    quiet: bool = False,
    meanwhile: Callable[[], object] = lambda: None,
) -> CampaignEnd:
    """``meanwhile`` is called while Ansible starts."""
    incoming, named = Incoming(data_dir, name), {"campaign": name, "data_dir": data_dir}
    failures: list[str] = []
    with stop_signals() as signals, Display(incoming, planned_s) as display:
        main = Playbook("experiment", hosts, {**named, **variables})
        playbooks = [main]
        meanwhile()
        while running := [playbook for playbook in playbooks if not playbook.ended]:
            sources = [signals, *(playbook.fileno() for playbook in running)]
            ready = select.select(sources, [], [], display.redraw_s)[0]
            for playbook in running:
                events = playbook.read() if playbook.fileno() in ready else []
                if playbook is main:
                    failures += _show(
                        [e for e in events if not (quiet and e.kind == "line")], display
                    )
            if signals in ready:
                os.read(signals, 64)
                if display.stopping:
                    raise LabError(f"left while stopping; see `jitterlab status {name}`")
                display.stopping = True
                if incoming.controller() == main.pid:
                    incoming.ask_to_stop()
                    playbooks.append(Playbook("stop", hosts, named))
                else:
                    main.terminate()
            display.redraw()
        statuses = [playbook.wait() for playbook in playbooks]
    return CampaignEnd(statuses[0] == 0, display.stopping, failures)


def _show(events: list[PlayEvent], display: Display) -> list[str]:
    """Returns the failures. Once a campaign is open, its closing summary names them itself."""
    for event in events:
        if event.kind == "task":
            display.doing = event.text
        elif event.kind == "line":
            display.say(event.text)
    return [event.text for event in events if event.kind == "failure"]
