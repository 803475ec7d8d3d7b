"""What a function of ``jitterlab.host`` knows of the host that it runs on."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple


class Host(NamedTuple):
    name: str
    """The host's name in the inventory."""
    home: Path
    """Our tools on this machine. Namespace hosts of one lab share it."""
    state: Path
    """This host's own folder: lock, plan, spool and journals. It may not exist yet."""
    bundle: Path
    """The folder that this code runs from; it also holds the probe's source."""
    is_controller: bool
    """Whether the host runs on the controller's own kernel."""
    check_mode: bool
