"""The kinds of value that settings and probe options take.

A kind's ``check`` refuses a wrong value, and gives a right one its one spelling. Its ``text`` is
what the manual says.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

from jitterlab.common import cpulists
from jitterlab.common.bare import Bare, as_typed, meant
from jitterlab.common.errors import InputError, brief, unknown_name
from jitterlab.common.units import comma_hint, format_duration, parse_duration, parse_rate

_MAX_CPU_LIST = 4096
_SWITCH_WORDS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
_TAKE_ON_OR_OFF = {
    *("mitigations", "pti", "kpti", "spectre_v2", "spectre_v2_user", "spectre_bhi", "retbleed"),
    *("spec_store_bypass_disable", "spec_rstack_overflow", "l1tf", "mds", "srbds", "tsx"),
    *("tsx_async_abort", "mmio_stale_data", "gather_data_sampling", "split_lock_detect"),
    *("nohz", "highres", "acpi", "apm", "mce", "numa", "edd", "audit", "psi", "smt-enabled"),
    *("iommu", "intel_iommu", "amd_iommu", "pci", "pcie_aspm", "pcie_port_pm", "hardened_usercopy"),
    *("init_on_alloc", "init_on_free", "randomize_kstack_offset", "printk.devkmsg"),
}
"""Boot arguments that take on or off as their value, so that the bare word can mean only that."""


class Value:
    """Without a ``convert``, only the controller can check it: it names files there, say."""

    def __init__(self, text: str, convert: Callable[[Any], Any] | None = None) -> None:
        self.text = text
        self._convert = convert

    def check(self, value: Any) -> Any:
        return self._convert(value) if self._convert else value


class OnOff(Value):
    """With ``only``, the other position means "as first found"."""

    def __init__(self, only: bool | None = None) -> None:
        super().__init__("true or false" if only is None else as_typed(only))
        self.only = only

    def check(self, value: Any) -> bool | None:
        position = _SWITCH_WORDS.get(str(value).lower())
        if position is None:
            raise InputError(f"expected true or false, not '{value}'")
        return position if self.only in (None, position) else None


class Choice(Value):
    def __init__(self, *words: str) -> None:
        super().__init__(", ".join(f"`{word}`" for word in words))
        self.words = words

    def check(self, value: Any) -> Any:
        if value not in self.words:
            raise unknown_name("value", value, self.words)
        return value


class Whole(Value):
    def __init__(self, least: int, most: int) -> None:
        super().__init__(f"{least} to {most}")
        self.least, self.most = least, most

    def check(self, value: Any) -> int:
        digits = re.fullmatch(r"[0-9]{1,10}", str(value))
        if not digits or not self.least <= int(value) <= self.most:
            raise InputError(f"expected a whole number from {self.text}, not '{value}'")
        return int(value)


class Time(Value):
    def __init__(self, least: str, most: str) -> None:
        super().__init__(f"`{least}` to `{most}`")
        self.least, self.most = least, most

    def check(self, value: Any) -> str:
        nanoseconds = parse_duration(value)
        if not parse_duration(self.least) <= nanoseconds <= parse_duration(self.most):
            raise InputError(f"expected a duration from {self.least} to {self.most}, not '{value}'")
        return format_duration(nanoseconds)


class Matching(Value):
    def __init__(self, pattern: str, text: str) -> None:
        super().__init__(text)
        self.pattern = pattern

    def check(self, value: Any) -> Any:
        if type(value) not in (int, str) or not re.fullmatch(self.pattern, str(value)):
            raise InputError(f"expected {self.text}, not '{value}'")
        return value


class AsTyped(Value):
    """A family's value, whose check needs the member's name and the word as it was typed."""

    def __init__(self, text: str, check_member: Callable[[str, Any], Any]) -> None:
        super().__init__(text)
        self.check_member = check_member


def _rate(value: Any) -> int | str:
    if str(value).endswith("%"):
        return f"{Whole(1, 99).check(value[:-1].strip())}%"
    if parse_rate(value) < 1000:
        raise InputError(f"{value} bit/s is too slow; write a rate as in 50M, or a share as in 90%")
    return parse_rate(value)


def parse_frequency(value: object) -> int:
    """Turn ``2.4GHz`` or ``800 MHz`` into kHz."""
    match = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([kmg])hz", str(value).strip().lower())
    khz = Fraction(match[1]) * 1000 ** "kmg".index(match[2]) if match else 0
    if khz % 1 or not 10**3 <= khz <= 10**8:
        advice = comma_hint(value) or "; write it as in 2.4GHz or 800MHz, or lowest or highest"
        raise InputError(f"'{brief(value)}' is not a CPU's clock{advice}")
    return int(khz)


def format_frequency(khz: int) -> str:
    return f"{khz / 1000:.3f}".rstrip("0").rstrip(".") + "MHz"


def _frequency(value: Any) -> str:
    if (word := str(value).lower()) in ("lowest", "highest"):
        return word
    return format_frequency(parse_frequency(value))


def _cpus(value: Any) -> str:
    if isinstance(value, str) and value[:1].isalpha():
        return str(Choice(*cpulists.GROUPS).check(value))
    return _cpu_list(",".join(map(str, value)) if isinstance(value, list) else str(value))


@cache
def _cpu_list(text: str) -> str:
    """Cached, since settings are checked for every cell and a range may span thousands."""
    if len(text) > _MAX_CPU_LIST:
        raise InputError(f"longer than the limit of {_MAX_CPU_LIST:,} characters")
    if not (numbers := cpulists.parse_list(text)):
        raise InputError("names no CPU")
    return cpulists.format_list(numbers)


def _cpu(value: Any) -> int | str:
    named = _cpus(value)
    if named not in cpulists.GROUPS and not named.isdigit():
        raise InputError(f"expected one CPU, isolated or housekeeping, not '{value}'")
    return int(named) if named.isdigit() else named


def _argument(name: str, value: Any) -> Any:
    if isinstance(meant(value), bool):
        return meant(value) or None
    if _is_bare_switch(value) and not (name in _TAKE_ON_OR_OFF and value in ("on", "off")):
        raise InputError(
            f"a bare {value} could be a switch or the value; write true for '{name}', false to "
            f"leave it out, or \"{value}\" in quotes for '{name}={value}'"
        )
    if isinstance(value, list):
        value = ",".join(map(as_typed, value))
    if isinstance(value, (Bare, float)):
        value = str(value)
    return Matching(r"[\w.,:/=+@-]+", "true, or a value without spaces or quotes").check(value)


def _sysctl(name: str, value: Any) -> Any:
    if _is_bare_switch(value) and name != "kernel.printk_devkmsg":
        raise InputError(f'a bare {value} could be a switch or a text; write 1, 0 or "{value}"')
    if isinstance(value, Bare) and re.fullmatch("0+[1-9][0-9]+|0+[89]", value):
        raise InputError(f"the kernel would read {value} as octal; write it without leading zeros")
    value = meant(value)
    value = int(value) if isinstance(value, bool) else value
    value = " ".join(value.split()) if isinstance(value, str) else value
    return _LINE.check(value)


def _sysfs(name: str, value: Any) -> Any:
    """Many files take ``on`` or a mask such as ``0e0``, so a bare word stays as typed."""
    if isinstance(meant(value), bool) and not _is_bare_switch(value):
        return int(meant(value))
    text = _LINE.check(" ".join(value.split()) if isinstance(value, str) else value)
    return int(text) if re.fullmatch("0|-?[1-9][0-9]{0,19}", str(text)) else text


def _is_bare_switch(value: Any) -> bool:
    """A word that other readers of YAML, such as Ansible's, take for true or false."""
    return isinstance(value, Bare) and value.lower() in ("yes", "no", "on", "off")


def _priority_map(value: Any) -> str:
    given = {pair.partition(":")[::2]: None for pair in str(value).replace(",", " ").split()}
    pairs = dict(given.keys())
    if len(pairs) < len(given):
        raise InputError(f"a socket priority is there twice in '{value}'")
    text = " ".join(f"{priority}:{code}" for priority, code in pairs.items())
    pattern = r"((1[0-5]|[0-9]):[0-7] ?)+"
    return str(Matching(pattern, "pairs of socket and VLAN priority, as in '4:6 3:5'").check(text))


_LINE = Matching(r"[ -~]+", "a whole number or a line of text")
RATE = Value("a bit rate, or a share of the link's", _rate)
FREQUENCY = Value("a clock such as `2.4GHz`, `lowest` or `highest`", _frequency)
CPUS = Value("CPUs", _cpus)
CPU = Value("a CPU", _cpu)
PRIORITY_MAP = Value('pairs, as in `"4:6 3:5"`', _priority_map)
BOOT_ARGUMENT = AsTyped("`true` for a bare argument, or its value", _argument)
SYSCTL = AsTyped("a number or text", _sysctl)
SYSFS = AsTyped("a number or text", _sysfs)
