"""The one live line of a campaign's progress, under which its results scroll."""

from __future__ import annotations

import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from jitterlab.common.units import format_span
from jitterlab.control.progress import seconds_left
from jitterlab.report.formats import printable
from jitterlab.store.incoming import Incoming

_REDRAW_S = 2.0


class Display:
    """Only a terminal gets the live line. Anywhere else, nothing wakes while a cell measures."""

    def __init__(self, incoming: Incoming, planned_s: float) -> None:
        self._incoming, self._planned_s = incoming, planned_s
        self._console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bar = Progress(
            BarColumn(24),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            auto_refresh=False,
            transient=True,
            disable=not self._console.is_interactive,
        )
        self._line = self._bar.add_task("Starting", total=1)
        self.doing = "Starting"
        self.stopping = False
        self.redraw_s = _REDRAW_S if self._console.is_interactive else None

    def __enter__(self) -> Display:
        if self.redraw_s:
            self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if self.redraw_s:
            self._bar.stop()

    def say(self, line: str) -> None:
        self._console.print(printable(line))

    def redraw(self) -> None:
        if not self.redraw_s:
            return
        text = "Stopping, and keeping what was measured" if self.stopping else self.doing
        reports = [r for r in self._incoming.progress().values() if r["done"] < len(r["runs"])]
        if reports and not self.stopping:
            left_s = max(max(0, seconds_left(r) - (time.time() - r["at"])) for r in reports)
            at = sum(r["earlier"] + r["done"] for r in reports) + 1
            text = f"Measuring run {at} of {sum(r['total'] for r in reports)}"
            text += f", {format_span(round(left_s))} left" if left_s >= 1 else ""
            self._bar.update(self._line, completed=max(0, 1 - left_s / self._planned_s))
        self._bar.update(self._line, description=printable(text), refresh=True)
