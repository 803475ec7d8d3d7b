"""The name of every setting, and the values that it takes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from jitterlab.common.units import SECOND_NS, format_duration, parse_duration, parse_rate
from jitterlab.errors import InputError, unknown_name
from jitterlab.host.tuning import cpus, ethtool, qdisc
from jitterlab.host.tuning.names import Settings
from jitterlab.kernel.settings import check_option, check_patches, check_source
from jitterlab.plan.probe import ProbeOptions
from jitterlab.plan.schema import validate
from jitterlab.yamlfile import Bare, as_typed, meant

_Check = Callable[[Any], Any]
_MAX_CPU_LIST = 4096
_SWITCH_WORDS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


def _switch(value: Any) -> bool:
    if str(value).lower() not in _SWITCH_WORDS:
        raise InputError(f"expected true or false, not '{value}'")
    return _SWITCH_WORDS[str(value).lower()]


def _only(meaningful: bool) -> _Check:
    """A switch whose other position means "as first found"."""
    return lambda value: meaningful if _switch(value) is meaningful else None


def _choice(*choices: str) -> _Check:
    def check(value: Any) -> Any:
        if value not in choices:
            raise unknown_name("value", value, choices)
        return value

    return check


def _whole(low: int, high: int) -> _Check:
    def check(value: Any) -> int:
        if not re.fullmatch(r"[0-9]{1,10}", str(value)) or not low <= int(value) <= high:
            raise InputError(f"expected a whole number from {low} to {high}, not '{value}'")
        return int(value)

    return check


def _matching(pattern: str, expected: str) -> _Check:
    def check(value: Any) -> Any:
        if type(value) not in (int, str) or not re.fullmatch(pattern, str(value)):
            raise InputError(f"expected {expected}, not '{value}'")
        return value

    return check


def _duration(least: str) -> _Check:
    def check(value: Any) -> str:
        if not parse_duration(least) <= parse_duration(value) <= SECOND_NS:
            raise InputError(f"expected a duration from {least} to 1s, not '{value}'")
        return format_duration(parse_duration(value))

    return check


def _rate(value: Any) -> int | str:
    if str(value).endswith("%"):
        return f"{_whole(1, 99)(value[:-1].strip())}%"
    if parse_rate(value) < 1000:
        raise InputError(f"{value} bit/s is too slow; write a rate as in 50M, or a share as in 90%")
    return parse_rate(value)


def _cpus(value: Any) -> str:
    if isinstance(value, str) and value[:1].isalpha():
        return str(_choice(*cpus.GROUPS)(value))
    return _cpu_list(",".join(map(str, value)) if isinstance(value, list) else str(value))


@cache
def _cpu_list(text: str) -> str:
    """Cached, since settings are checked for every cell and a range may span thousands."""
    if len(text) > _MAX_CPU_LIST:
        raise InputError(f"longer than the limit of {_MAX_CPU_LIST:,} characters")
    if not (numbers := cpus.parse_list(text)):
        raise InputError("names no CPU")
    return cpus.format_list(numbers)


def _cpu(value: Any) -> int | str:
    named = _cpus(value)
    if named not in cpus.GROUPS and not named.isdigit():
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
    if isinstance(value, Bare | float):
        value = str(value)
    return _matching(r"[\w.,:/=+@-]+", "true, or a value without spaces or quotes")(value)


def _sysctl(name: str, value: Any) -> Any:
    if _is_bare_switch(value) and name != "kernel.printk_devkmsg":
        raise InputError(f'a bare {value} could be a switch or a text; write 1, 0 or "{value}"')
    if isinstance(value, Bare) and re.fullmatch("0+[1-9][0-9]+|0+[89]", value):
        raise InputError(f"the kernel would read {value} as octal; write it without leading zeros")
    value = meant(value)
    value = int(value) if isinstance(value, bool) else value
    value = " ".join(value.split()) if isinstance(value, str) else value
    return _matching(r"[ -~]+", "a whole number or a line of text")(value)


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
    return str(_matching(pattern, "pairs of socket and VLAN priority, as in '4:6 3:5'")(text))


def _probe_option(name: str, value: Any) -> Any:
    validate(ProbeOptions, {name: value}, "probe")
    return value


_PROBE = ("cpu", "priority", "lock_memory", "socket_priority", "wait", "spin", "cpu_dma_latency")
_COALESCING = ("rx-usecs", "tx-usecs", "rx-frames", "tx-frames")
_FILES: dict[str, Callable[..., Any]] = {
    "kernel.source": check_source,
    "kernel.patches": check_patches,
}

SETTINGS: dict[str, _Check] = {
    **{f"probe.{name}": partial(_probe_option, name) for name in _PROBE},
    "probe.cpu": _cpu,
    "kernel": _choice("stock", "rt"),
    **_FILES,
    "fair_server_runtime": _duration("0"),
    "workqueue_cpus": _cpus,
    "power.governor": _matching(r"[a-z_]+", "a governor's name, such as performance"),
    "power.max_idle_latency": _duration("0"),
    "shield": _only(True),
    "irq_cpu": _cpu,
    "irq_priority": _whole(1, 99),
    "other_irq_cpus": _cpus,
    "irqbalance": _only(False),
    "nic.channels": _whole(1, 4096),
    **{f"nic.coalesce.{name}": _whole(0, 10**6) for name in _COALESCING},
    "nic.coalesce.adaptive-rx": _switch,
    "nic.coalesce.adaptive-tx": _switch,
    "nic.eee": _switch,
    **{f"nic.offload.{name}": _switch for name in ethtool.OFFLOADS if name != "ntuple"},
    "nic.steering": _choice("peer", "vlan"),
    "nic.vlan": _whole(1, 4094),
    "nic.vlan_priority_map": _priority_map,
    "qdisc": _choice(*qdisc.KINDS),
    "qdisc.bulk_rate": _rate,
    "qdisc.reserved_rate": _rate,
    "qdisc.delta": _duration("1us"),
    "qdisc.cycle": _duration("10us"),
    "qdisc.window": _duration("1us"),
}
_FAMILIES: dict[str, Callable[[str, Any], Any]] = {
    r"cmdline\.(\w[\w.-]*)": _argument,
    r"sysctl\.([\w-]+(?:\.[\w-]+)+)": _sysctl,
}
"""These get the rest of the name, and the value as typed."""
_TAKE_ON_OR_OFF = {
    *("mitigations", "pti", "kpti", "spectre_v2", "spectre_v2_user", "spectre_bhi", "retbleed"),
    *("spec_store_bypass_disable", "spec_rstack_overflow", "l1tf", "mds", "srbds", "tsx"),
    *("tsx_async_abort", "mmio_stale_data", "gather_data_sampling", "split_lock_detect"),
    *("nohz", "highres", "acpi", "apm", "mce", "numa", "edd", "audit", "psi", "smt-enabled"),
    *("iommu", "intel_iommu", "amd_iommu", "pci", "pcie_aspm", "pcie_port_pm", "hardened_usercopy"),
    *("init_on_alloc", "init_on_free", "randomize_kstack_offset", "printk.devkmsg"),
}
"""Boot arguments that take on or off as their value, so that the bare word can mean only that."""


def check_settings(settings: Mapping[str, Any], beside: Path | None = None) -> Settings:
    """Validate settings, and give each value one spelling. ``None`` means as first found.

    ``beside`` is the file that holds them, where paths start.
    """
    if not isinstance(settings, Mapping):
        raise InputError(f"settings are 'name: value' lines, not '{settings}'")
    checked: Settings = {}
    for name, value in _flatten(settings):
        check = _check_for(name, beside)
        if name in checked:
            raise InputError(f"{name} is set twice")
        try:
            checked[name] = None if meant(value) is None else check(value)
        except InputError as error:
            problem = str(error).removeprefix(f"probe: {name.removeprefix('probe.')}: ")
            raise InputError(f"{name}: {problem}") from None
    return checked


def _flatten(settings: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """``probe: {cpu: 1}`` means ``probe.cpu: 1``."""
    for key, value in settings.items():
        name = f"{prefix}{key}"
        if value and isinstance(value, Mapping) and name.count(".") < 8:  # Aliases can loop.
            yield from _flatten(value, f"{name}.")
        else:
            yield name, value


@cache
def _check_for(name: str, beside: Path | None) -> _Check:
    for pattern, family in _FAMILIES.items():
        if member := re.fullmatch(pattern, name, re.ASCII):
            return partial(family, member[1])
    check = _named_check(name, beside)
    return lambda value: check([*map(meant, value)] if isinstance(value, list) else meant(value))


def _named_check(name: str, beside: Path | None) -> _Check:
    if name in _FILES:
        return partial(_FILES[name], beside=beside)
    if option := re.fullmatch(r"kernel\.config\.(\w+)", name, re.ASCII):
        return partial(check_option, option[1])
    if name == "kernel.config":
        raise InputError("kernel.config holds 'NAME: value' lines, as in GPIO_SIM: y")
    if name not in SETTINGS:
        examples = ["cmdline.isolcpus", "sysctl.kernel.timer_migration", "kernel.config.HZ_1000"]
        raise unknown_name("setting", name, [*SETTINGS, *examples])
    return SETTINGS[name]
