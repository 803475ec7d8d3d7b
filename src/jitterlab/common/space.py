"""Whether a host has room for the runs that it is given."""

from __future__ import annotations

from jitterlab.common.errors import LabError

_MARGIN_BYTES = 2 << 20


def check_room(folder: object, free: int, needed: int) -> None:
    if free < needed + _MARGIN_BYTES:
        raise LabError(
            f"the runs need {(needed + _MARGIN_BYTES) / 1e6:.0f} MB in {folder}, and "
            f"{free / 1e6:.0f} MB are free; make room, or move jitterlab_home to a larger disk"
        )
