"""Turns Ctrl-C and its like into something that a command can wait for."""

from __future__ import annotations

import contextlib
import os
import signal
from collections.abc import Iterator

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextlib.contextmanager
def stop_signals() -> Iterator[int]:
    """A descriptor that becomes readable when we are asked to stop. ``nohup`` is respected."""
    readable, writable = os.pipe()
    earlier = {
        number: signal.signal(number, lambda *_: os.write(writable, b"!"))
        for number in _STOPS
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield readable
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        os.close(readable)
        os.close(writable)
