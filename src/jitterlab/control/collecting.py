"""Copies a host's spool to the controller. The host deletes only what has been verified here."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from jitterlab.common.files import read_json, sha256, write_json
from jitterlab.common.parts import PART_NAME
from jitterlab.errors import LabError

_BATCH_BYTES = 16 << 20
_Range = tuple[str, str, int, int]  # run, file, offset, length
Call = Callable[..., dict[str, Any]]


def collect(
    call: Call, listing: dict[str, Any], receiving: Callable[[str], AbstractContextManager[Path]]
) -> None:
    """Fetch each run of a spool's ``listing`` into the folder that ``receiving(run)`` gives."""
    verified: list[str] = []
    blocks = _blocks(call, listing)
    try:
        for run, entry in listing.items():
            with receiving(run) as folder:
                for name, file in entry["files"].items():
                    _receive(blocks, folder / Path(name).name, file, f"{name} of {run}")
                if entry["interruption"]:
                    part = read_json(folder / PART_NAME) | {"interruption": entry["interruption"]}
                    write_json(folder / PART_NAME, part)
            verified.append(run)
    except OSError as error:
        raise LabError(
            f"cannot store runs on the controller: {error}; the host keeps them"
        ) from None
    finally:
        if verified:
            call("spool.acknowledge", runs=verified)


def _receive(blocks: Iterator[bytes], path: Path, file: dict[str, Any], what: str) -> None:
    with path.open("wb") as copy:
        for _ in range(0, file["bytes"], _BATCH_BYTES):
            copy.write(next(blocks))
    if sha256(path) != file["sha256"]:
        raise LabError(f"{what} was damaged in transfer (wrong checksum); the host keeps it")


def _blocks(call: Call, listing: dict[str, Any]) -> Iterator[bytes]:
    """Every file's bytes in order. Small files share a call, and large ones take several."""
    for batch in _batches(listing):
        for block in call("spool.read", ranges=batch)["blocks"]:
            try:
                yield zlib.decompress(base64.b64decode(block))
            except (ValueError, zlib.error):
                yield b""  # The checksum will tell.


def _batches(listing: dict[str, Any]) -> Iterator[list[_Range]]:
    batch: list[_Range] = []
    size = 0
    for run, entry in listing.items():
        for name, file in entry["files"].items():
            for offset in range(0, file["bytes"], _BATCH_BYTES):
                batch.append((run, name, offset, min(_BATCH_BYTES, file["bytes"] - offset)))
                size += batch[-1][3]
                if size >= _BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
    if batch:
        yield batch
