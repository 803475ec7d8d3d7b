"""Copies a host's spool to the controller. The host deletes only what has been verified here."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from jitterlab.common.files import read_json, sha256, write_json
from jitterlab.common.messages.campaign import Listing, Range, SpooledFile, batches
from jitterlab.common.shares import SHARE_NAME
from jitterlab.errors import LabError

_BATCH_BYTES = 16 << 20


class HostSpool(Protocol):
    def halt(self, batch_bytes: int) -> Listing: ...
    def read(self, ranges: Iterable[Range]) -> list[str]: ...
    def delete(self, runs: list[str]) -> None: ...


def collect(
    spool: HostSpool,
    receiving: Callable[[str], AbstractContextManager[Path]],
    amend: Callable[[Listing], None] | None = None,
) -> bool:
    """Fetch each run into the folder that ``receiving(run)`` gives. Says if the host was ours."""
    listing = spool.halt(_BATCH_BYTES)
    if amend:
        amend(listing)
    verified: list[str] = []
    blocks = _blocks(spool, listing)
    try:
        for run, entry in listing["runs"].items():
            with receiving(run) as folder:
                for name, file in entry["files"].items():
                    _receive(blocks, folder / Path(name).name, file, f"{name} of {run}")
                if entry["interruption"]:
                    share = read_json(folder / SHARE_NAME) | {"interruption": entry["interruption"]}
                    write_json(folder / SHARE_NAME, share)
            verified.append(run)
    except OSError as error:
        raise LabError(
            f"cannot store runs on the controller: {error}; the host keeps them"
        ) from None
    finally:
        if verified:
            spool.delete(verified)
    return listing["held"]


def _receive(blocks: Iterator[bytes], path: Path, file: SpooledFile, what: str) -> None:
    with path.open("wb") as copy:
        for _ in range(0, file["bytes"], _BATCH_BYTES):
            copy.write(next(blocks))
    if sha256(path) != file["sha256"]:
        raise LabError(f"{what} was damaged in transfer (wrong checksum); the host keeps it")


def _blocks(spool: HostSpool, listing: Listing) -> Iterator[bytes]:
    for number, batch in enumerate(batches(listing["runs"], _BATCH_BYTES)):
        for block in spool.read(batch) if number else listing["blocks"]:
            try:
                yield zlib.decompress(base64.b64decode(block))
            except (ValueError, zlib.error):
                yield b""  # The checksum will tell.
