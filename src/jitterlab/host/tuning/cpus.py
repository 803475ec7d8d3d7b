"""CPU lists, and which CPUs are "isolated" and "housekeeping" on this host."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from jitterlab.common.cpulists import GROUPS, format_list, parse_list
from jitterlab.common.errors import InputError
from jitterlab.host.tuning import system

__all__ = ["GROUPS", "Layout", "format_list", "format_mask", "layout", "parse_list", "parse_mask"]

_SYSFS = "/sys/devices/system/cpu"


def parse_mask(text: str) -> list[int]:
    bits = int(text.replace(",", ""), 16)
    return [cpu for cpu in range(bits.bit_length()) if bits >> cpu & 1]


def format_mask(cpus: Iterable[int]) -> str:
    """A hexadecimal mask. The kernel takes at most 32 bits between commas."""
    bits = sum(1 << cpu for cpu in set(cpus))
    shifts = range(0, max(bits.bit_length(), 1), 32)
    return ",".join(f"{bits >> shift & 0xFFFFFFFF:08x}" for shift in reversed(shifts))


class Layout(NamedTuple):
    online: list[int]
    isolated: list[int]
    housekeeping: list[int]

    def resolve(self, what: str, value: object) -> list[int]:
        """The CPUs that a setting's value names, all of which exist."""
        if value == "isolated" and not self.isolated:
            raise InputError(
                f"{what}: isolating a CPU leaves no housekeeping CPU, "
                f"as the host has only CPU {format_list(self.online)}"
            )
        if value in GROUPS:
            return self.isolated if value == "isolated" else self.housekeeping
        return _existing(what, value, self.online)


def layout(isolated: object = None, housekeeping: object = None) -> Layout:
    """Split the CPUs as the inventory says, or else by the topology."""
    online = _online()
    if isolated is None and housekeeping is None:
        apart = _core_to_isolate(online)
        return Layout(online, apart, _without(online, apart))
    if housekeeping is None:
        apart = _existing("isolated_cpus", isolated, online)
        rest = _without(online, apart)
    else:
        rest = _existing("housekeeping_cpus", housekeeping, online)
        apart = _without(online, rest)
        if isolated is not None:
            apart = _existing("isolated_cpus", isolated, online)
    if not _without(rest, apart):
        raise InputError(f"isolated_cpus ({format_list(apart)}) leaves no housekeeping CPU")
    if shared := set(apart) & set(rest):
        raise InputError(f"CPU {format_list(shared)} is in isolated_cpus and housekeeping_cpus")
    if not apart:
        raise InputError(f"housekeeping_cpus ({format_list(rest)}) leaves no CPU to isolate")
    return Layout(online, apart, rest)


def _without(cpus: list[int], others: Iterable[int]) -> list[int]:
    return sorted(set(cpus) - set(others))


def _existing(what: str, value: object, online: list[int]) -> list[int]:
    try:
        cpus = parse_list(value)
    except InputError as error:
        raise InputError(f"{what}: {error}") from None
    if not cpus:
        raise InputError(f"{what} names no CPU")
    if missing := _without(cpus, online):
        raise InputError(
            f"{what}: CPU {format_list(missing)} does not exist or is offline; "
            f"the host has {format_list(online)}"
        )
    return cpus


def _listed(name: str) -> set[int]:
    return set(parse_list(system.read(name) or ""))


def _online() -> list[int]:
    # A container sees all of the machine's CPUs, but may use only those of its root cgroup.
    online = _listed(f"{_SYSFS}/online")
    return sorted(online & _listed("/sys/fs/cgroup/cpuset.cpus.effective") or online)


def _core_to_isolate(online: list[int]) -> list[int]:
    """The last of the fastest cores, with all that shares its pipeline or its L1 or L2 cache.

    The first CPU keeps the kernel's timekeeping, so a group that includes it is passed over.
    """
    if len(online) < 2:
        return []
    first_core = _listed(f"{_SYSFS}/cpu{online[0]}/topology/thread_siblings_list")
    candidates = _without(online[1:], first_core) or online[1:]
    # A hybrid Intel has no cpu_capacity in Linux 6.12, but its P-cores' counters have a list.
    performance = _listed("/sys/devices/cpu_core/cpus")
    candidates = [n for n in candidates if n in performance] or candidates
    cpu = max(candidates, key=lambda n: (int(system.read(f"{_SYSFS}/cpu{n}/cpu_capacity") or 0), n))
    groups = [{cpu}, _listed(f"{_SYSFS}/cpu{cpu}/topology/thread_siblings_list")]
    for cache in system.glob(f"{_SYSFS}/cpu{cpu}/cache/index*"):
        if system.read(f"{cache}/level") in ("1", "2"):
            groups.append(_listed(f"{cache}/shared_cpu_list"))
    widest = max((group for group in groups if online[0] not in group), key=len)
    return sorted(widest.intersection(online))
