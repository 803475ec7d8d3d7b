"""The services that tune a host by themselves, and what each sets. Nothing here needs root."""

from __future__ import annotations

import configparser
import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from jitterlab.host.tuning import system

_POWER = ("power.*", "sysfs.devices/system/cpu/*")
_PLACEMENT = ("irq_cpu", "other_irq_cpus")


class RivalTuner(NamedTuple):
    name: str
    """Its systemd service, without the suffix."""
    does: str
    sets: tuple[str, ...] = ()
    """Patterns for those of our settings that it sets too. Without any it is never stopped."""


TUNED = RivalTuner("tuned", "applies its own profile of sysctls, governors and affinities")
# fmt: off
KNOWN = (
    TUNED,
    RivalTuner("power-profiles-daemon", "changes the CPUs' energy preference and turbo", _POWER),
    RivalTuner("tlp", "changes governors, turbo and the power saving of PCIe devices",
               (*_POWER, "nic.aspm*", "sysctl.kernel.nmi_watchdog")),
    RivalTuner("auto-cpufreq", "changes governors and turbo with the load", _POWER),
    RivalTuner("system76-power", "changes governors and turbo", _POWER),
    RivalTuner("cpupower", "sets the governor and frequency bounds at boot", _POWER),
    RivalTuner("cpufrequtils", "sets the governor and frequency bounds at boot", _POWER),
    RivalTuner("ondemand", "sets the governor at boot", _POWER),
    RivalTuner("rtirq", "sets the priorities of interrupt threads", ("irq_priority",)),
    RivalTuner("ksmtuned", "starts and stops the merging of pages", ("*ksm*",)),
    RivalTuner("numad", "moves processes between NUMA nodes", ("shield",)),
    RivalTuner("irqbalance", "moves interrupts between CPUs"),  # It has a setting of its own.
    RivalTuner("thermald", "slows the CPUs when they are hot"),
    RivalTuner("stalld", "lets starved threads run ahead of real-time ones"),
)
_TUNED_PLUGINS = {
    "cpu": _POWER,
    "net": ("nic.*", "qdisc"),
    "irq": _PLACEMENT,
    "vm": ("*hugepage*", "*huge_page*"),
    "sysfs": ("sysfs.*", "workqueue_cpus", "*ksm*"),
    "scheduler": (*_PLACEMENT, "*_priority", "napi_cpu", "shield"),
}
# fmt: on
_TUNED_FOLDERS = ("/etc/tuned/profiles", "/etc/tuned", "/usr/lib/tuned/profiles", "/usr/lib/tuned")
_UNIT_FOLDERS = (
    "/etc/systemd/system",
    "/usr/local/lib/systemd/system",
    "/usr/lib/systemd/system",
    "/lib/systemd/system",
    "/run/systemd/generator.late",
)
_PROCESS_NAME_LENGTH = 15


def running() -> list[RivalTuner]:
    """Those that are at work, or have done their work at boot. No program is started to ask."""
    processes = set(system.processes().values())
    return [
        rival
        for rival in KNOWN
        if rival.name[:_PROCESS_NAME_LENGTH] in processes
        or system.path(f"/run/systemd/units/invocation:{rival.name}.service").is_symlink()
    ]


def in_the_way(settings: Collection[str]) -> list[str]:
    """The installed rivals that set one of these settings. One that is idle may yet be started."""
    return [
        rival.name
        for rival in KNOWN
        if _is_installed(rival)
        and rival.name not in settings  # The setting ``tuned`` puts it to work.
        and any(fnmatchcase(name, pattern) for pattern in _sets(rival) for name in settings)
    ]


def tuned_profiles() -> list[str]:
    return (system.read("/etc/tuned/active_profile") or "").split()


def installed_tuned_profiles() -> list[str]:
    found = (path for folder in _TUNED_FOLDERS for path in system.glob(f"{folder}/*/tuned.conf"))
    return sorted({path.split("/")[-2] for path in found})


def _is_installed(rival: RivalTuner) -> bool:
    return any(system.path(f"{folder}/{rival.name}.service").is_file() for folder in _UNIT_FOLDERS)


def _sets(rival: RivalTuner) -> Collection[str]:
    return set(_tuned_sets(tuned_profiles(), set())) if rival is TUNED else rival.sets


def _tuned_sets(profiles: list[str], seen: set[str]) -> Iterator[str]:
    """What TuneD's profiles set, with those that they include. An unreadable one may set all."""
    for profile in profiles:
        paths = [f"{folder}/{profile}/tuned.conf" for folder in _TUNED_FOLDERS]
        present = [path for path in paths if system.path(path).is_file()]
        # A profile in /etc may include the shipped one of its own name.
        path = next((path for path in present if path not in seen), None)
        if not path:
            yield from [] if present else ["*"]
            continue
        seen.add(path)
        parser = configparser.ConfigParser(
            delimiters=["="], strict=False, interpolation=None, allow_no_value=True
        )
        try:
            parser.read_string(system.read(path) or "")
        except configparser.Error:
            yield "*"
            continue
        for section in parser.values():
            yield from _plugin_sets(section.get("type", section.name), list(section))
        included = parser.get("main", "include", fallback="")
        yield from _tuned_sets(re.findall(r"[^\s,;]+", included), seen)


def _plugin_sets(plugin: str, options: list[str]) -> Collection[str]:
    if plugin == "sysctl":
        return [f"sysctl.{name}" for name in options]
    places = any(name.startswith(("isolated_cores", "group.", "default_irq")) for name in options)
    return () if plugin == "scheduler" and not places else _TUNED_PLUGINS.get(plugin, ())
