"""Runs a notebook's cells in this process, and keeps what they show as a kernel would."""

from __future__ import annotations

import io
import os
import sys
from base64 import b64encode
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from jitterlab.errors import LabError

_shown: list[dict[str, Any]] = []
"""The outputs of the cell that is running."""


def run_cells(cells: Sequence[dict[str, Any]]) -> None:
    """Fill in each code cell's outputs. This changes the process, so call it once in each."""
    sys.path.insert(0, os.getcwd())
    shell: Any = _Shell.instance(
        config=Config({"HistoryManager": {"enabled": False}}),
        displayhook_class=_Results,
        display_pub_class=_Displays,
    )
    shell.enable_matplotlib("inline")
    for cell in cells:
        tags = cell["metadata"].get("tags", [])
        if "skip-execution" in tags:
            continue
        _shown.clear()
        count = shell.execution_count
        with redirect_stdout(_Stream("stdout")), redirect_stderr(_Stream("stderr")):
            result = shell.run_cell(cell["source"], store_history=True)
        error = result.error_before_exec or result.error_in_exec
        if error is not None and "raises-exception" not in tags:
            raise LabError(f"{type(error).__name__}: {error}")
        cell.update(execution_count=count, outputs=list(_shown))
        for output in _shown:
            if output["output_type"] == "execute_result":
                output["execution_count"] = count


def _show(kind: str, data: dict[str, Any], metadata: dict[str, Any] | None) -> None:
    texts = {k: b64encode(v).decode() if isinstance(v, bytes) else v for k, v in data.items()}
    _shown.append({"output_type": kind, "data": texts, "metadata": metadata or {}})


class _Shell(InteractiveShell):
    def enable_gui(self, gui: object = None) -> None:
        """Inline figures need no event loop."""


class _Results(DisplayHook):
    def write_output_prompt(self) -> None:
        """A notebook has no ``Out[1]:`` in its text."""

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        _show("execute_result", format_dict, md_dict)

    def finish_displayhook(self) -> None:
        self._is_active = False


class _Displays(DisplayPublisher):
    def publish(self, data: dict[str, Any], metadata: Any = None, *_: Any, **__: Any) -> None:
        _show("display_data", data, metadata)

    def clear_output(self, wait: bool = False) -> None:
        _shown.clear()


class _Stream(io.TextIOBase):
    def __init__(self, name: str) -> None:
        self.name = name

    def write(self, text: str) -> int:
        if _shown and _shown[-1].get("name") == self.name:
            _shown[-1]["text"] += text
        elif text:
            _shown.append({"output_type": "stream", "name": self.name, "text": text})
        return len(text)
