"""What the kernel does to memory in the background: making huge pages, and merging equal ones."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jitterlab.host.tuning import system
from jitterlab.host.tuning.knob import File, Knob, Missing, Want
from jitterlab.host.tuning.target import Target

_MM = "/sys/kernel/mm"
_HUGE, _KSM = "memory.transparent_huge_pages", "memory.ksm"


class LeftOut(Knob):
    """A feature that the kernel was built without, which is as good as switched off."""

    def read(self) -> Any:
        return "not in this kernel"

    def holds(self, value: Any, receipt: Any) -> bool:
        return True


def wants(target: Target) -> Iterator[Want]:
    if mode := target.get(_HUGE):
        yield _switch(_HUGE, "transparent_hugepage/enabled", mode, off="never")
        # From Linux 6.8, each size has a switch that overrides the one above.
        sizes = system.glob(f"{_MM}/transparent_hugepage/hugepages-*/enabled")
        yield from (Want(_HUGE, File(size), mode) for size in sizes if mode == "never")
    if _KSM in target.settings:
        yield _switch(_KSM, "ksm/run", str(int(target.settings[_KSM])), off="0")


def _switch(name: str, file: str, value: str, off: str) -> Want:
    feature = file.partition("/")[0]
    if system.path(f"{_MM}/{feature}").exists() or not system.path(_MM).is_dir():
        return Want(name, File(f"{_MM}/{file}"), value)
    if value == off:
        return Want(name, LeftOut(feature), value)
    return Want(name, Missing(f"this kernel was built without {feature}"))
