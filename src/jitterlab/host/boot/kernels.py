"""Telling installed kernels apart, and choosing one."""

from __future__ import annotations

import contextlib
import re
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from jitterlab.host.boot.machine import Machine

_GZIP = 16 + zlib.MAX_WBITS
_X86_HEADER_BYTES = 0x10400


def is_realtime(machine: Machine, release: str) -> bool:
    if release == machine.release:
        return machine.realtime
    config = machine.read(f"/boot/config-{release}")
    if config:
        return "\nCONFIG_PREEMPT_RT=y" in config
    return bool(re.search(r"[-+.](rt\d*|realtime)\b", release))


def release_in(image: Path) -> str | None:
    """What a kernel's image says of itself: in x86's setup header, or else in its banner."""
    return _release_in(image, image.stat().st_ctime_ns)


@cache
def _release_in(image: Path, _changed_at: int) -> str | None:
    with image.open("rb") as file:
        content = file.read(_X86_HEADER_BYTES)
        if content[0x202:0x206] == b"HdrS":
            at = 0x200 + int.from_bytes(content[0x20E:0x210], "little")
            found = re.match(rb"(\d[!-~]*) ", content[at:])
            return found[1].decode() if found else None
        content += file.read()
    with contextlib.suppress(zlib.error):
        content = zlib.decompressobj(_GZIP).decompress(content)
    found = re.search(rb"Linux version (\d[!-~]*) \(", content)
    return found[1].decode() if found else None


def variant(release: str) -> str:
    """What stays the same over upgrades: ``rt-amd64`` of ``6.1.0-50-rt-amd64``."""
    release = re.sub(r"(\+deb\d+)\+\d+", r"\1", release)  # Debian's second upload of a version.
    release = re.sub(r"(\.el\d+)(_\d+)?(\.\d+)*", r"\1", release)  # Minor releases and rebuilds.
    return re.sub(r"^.*-(?=rpi-)|^[\d.+-]+|(?<=\brt)[\d.]+", "", release)


def series(release: str) -> tuple[int, ...]:
    """``(6, 1)`` of ``6.1.0-50-rt-amd64``."""
    return tuple(map(int, re.findall(r"\d+", release)[:2]))


def newest(releases: Iterable[str]) -> str | None:
    def order(release: str) -> list[tuple[int, str]]:
        parts = re.findall(r"(\d+)|(\D+)", release)
        return [(int(number), "") if number else (-1, text) for number, text in parts]

    return max(releases, key=order, default=None)


def closest(releases: list[str], *liked: str) -> str | None:
    """The first liked release that is there; else the newest of its variant; else the newest."""
    exact = next((release for release in liked if release in releases), None)
    related = (release for release in releases if variant(release) in map(variant, liked))
    return exact or newest(related) or newest(releases)
