"""rtla's timerlat, osnoise and hwnoise, as ``hist`` or ``top``. Each CPU becomes a thread."""

from __future__ import annotations

import re

from jitterlab.importers.base import Imported, Options
from jitterlab.importers.rtla import hist, top
from jitterlab.importers.transcript import Transcript

NAME = "rtla"
MEASUREMENT = f"{hist.HEADER}|{top.HEADER}"

_STOPPED = re.compile(r"hit stop tracing|stop tracing hit")


def recognises(text: Transcript) -> bool:
    return bool(re.search(rf"{MEASUREMENT}|# RTLA \w+ histogram", text.head))


def read(text: Transcript, options: Options) -> Imported:
    is_top = bool(re.search(top.HEADER, text.head))
    imported = top.read(text, options) if is_top else hist.read(text, options)
    other = re.compile(hist.HEADER if is_top else top.HEADER)
    if any(other.search(block) for _, block in text.blocks()):
        raise text.second_run()
    if any(_STOPPED.search(block) for _, block in text.blocks()):
        imported.mark_incomplete("rtla stopped at a threshold, and may not list what crossed it.")
    return imported
