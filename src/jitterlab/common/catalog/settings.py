"""Every setting. Its check, section, reboot, knob and row in the manual follow from its entry."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from jitterlab.common.catalog import values
from jitterlab.common.catalog.card import CARD
from jitterlab.common.catalog.entry import Family, KernelFile, Section, Setting
from jitterlab.common.catalog.probe import OPTIONS
from jitterlab.common.catalog.services import SERVICES
from jitterlab.common.catalog.system import SYSTEM
from jitterlab.common.catalog.values import CPUS, Choice, OnOff, Time, Value
from jitterlab.common.errors import InputError, brief, unknown_name

Settings = dict[str, Any]
"""Checked values by their settings' names. ``None`` means as first found."""

_MAX_PATH = 512
_MAX_PATTERNS = 4
"""Links in /sys lead in circles, so each further pattern multiplies the matches."""


def _sysfs_path(typed: str) -> str:
    """Below /sys, with slashes. No file lies at its top, so without a slash the dots divide."""
    words = [word for word in typed.split("/" if "/" in typed else ".") if word not in ("", ".")]
    words = words[1:] if words[:1] == ["sys"] else words
    if ".." in words or (".." in typed and "/" not in typed):
        raise InputError("a path must stay inside /sys, so cannot hold '..'")
    if len(words) < 2 or (":" in typed and "/" not in typed):
        raise InputError("give a file's path below /sys, as in sysfs.kernel/mm/ksm/run")
    if "**" in typed or sum(bool(re.search(r"[*?[]", word)) for word in words) > _MAX_PATTERNS:
        raise InputError(f"a path may hold up to {_MAX_PATTERNS} patterns, and no '**'")
    if len(typed) > _MAX_PATH:
        raise InputError(f"longer than the limit of {_MAX_PATH} characters")
    return "/".join(words)


_BUILT = "a kernel that the controller [builds](kernels.md#building-from-source)"

# fmt: off
SETTINGS = {setting.name: setting for setting in (
    *(Setting(f"probe.{option.name}", "probe", option.value, option.meaning)
      for option in OPTIONS.values() if option.in_profiles),

    Setting("kernel", "boot", Choice("stock", "rt"), "The stock kernel, or one with PREEMPT_RT"),
    Setting("kernel.source", "boot", Value("a Debian package or an archive"),
            f"The source of {_BUILT}"),
    Setting("kernel.patches", "boot", Value("names or paths"), "Patches for that kernel"),
    Setting("kernel.config.NAME", "boot", Value("`y`, `n`, a number or text"),
            "An option of that kernel", family=Family(r"\w+", "HZ_1000")),
    Setting("cmdline.NAME", "boot", values.BOOT_ARGUMENT,
            "A boot argument. `isolated` and `housekeeping` between commas become CPU lists: "
            "`cmdline.isolcpus: domain,isolated`", family=Family(r"\w[\w.-]*", "isolcpus")),

    Setting("sysctl.NAME", "sysctl", values.SYSCTL,
            "Any sysctl. `sysctl.kernel.timer_migration: 0` keeps timers where they were set; "
            "`sysctl.kernel.sched_rt_runtime_us: -1` ends RT throttling",
            KernelFile("/proc/sys/{member}"),
            Family(r"[\w-]+(?:\.[\w-]+)+", "kernel.timer_migration")),
    Setting("sysfs.PATH", "sysctl", values.SYSFS,
            "Any [file in /sys](#files-in-sys) that can be read back",
            KernelFile("/sys/{member}"),
            Family(r"[\w.,:@+=/*?\[\]!-]+", "kernel/mm/ksm/run", _sysfs_path)),
    Setting("fair_server_runtime", "sysctl", Time("0", "1s"),
            "What normal tasks may take from real-time ones each second, on the isolated CPUs. "
            "From Linux 6.12 they get 50 ms even with throttling off",
            # Housekeeping CPUs keep theirs: it is what lets a login through beside a runaway task.
            # 6.12 loses count of the servers' bandwidth, and then refuses to lower one unless its
            # admission control is off.
            KernelFile("/sys/kernel/debug/sched/fair_server/cpu{isolated}/runtime", "nanoseconds",
                       absent="no fair server: it needs Linux 6.12 and a mounted debugfs",
                       implies=(("sysctl.kernel.sched_rt_runtime_us", -1),))),
    Setting("workqueue_cpus", "sysctl", CPUS, "Where unbound kernel work runs",
            KernelFile("/sys/devices/virtual/workqueue/cpumask", "cpu mask")),
    *SYSTEM,
    SERVICES,
    Setting("tuned", "sysctl", values.Matching(r"[A-Za-z0-9][\w.-]*", "a TuneD profile's name"),
            "Has TuneD apply [one of its own profiles](export.md#a-tuned-profile-as-a-level)"),

    Setting("shield", "cpuset", OnOff(only=True),
            "Confines systemd's top-level cgroups, and so every login, service and load, to the "
            "housekeeping CPUs"),

    *CARD,
)}
# fmt: on


def find(name: str) -> Setting | None:
    """The entry of a setting, or of its family."""
    if name in SETTINGS and not SETTINGS[name].family:
        return SETTINGS[name]
    for setting in SETTINGS.values():
        member = setting.member(name) if setting.family else name
        if setting.family and member != name and re.fullmatch(setting.family.pattern, member, re.A):
            return setting
    return None


def entry(name: str) -> Setting:
    """As ``find``, but an unknown name is an error that offers the nearest one."""
    if setting := find(name):
        return setting
    if name == "kernel.config":
        raise InputError("kernel.config holds 'NAME: value' lines, as in GPIO_SIM: y")
    raise unknown_name("setting", name, map(example, SETTINGS.values()))


def example(setting: Setting) -> str:
    """A name that the entry answers to."""
    prefix = setting.name.rpartition(".")[0]
    return f"{prefix}.{setting.family.example}" if setting.family else setting.name


def spelt(name: str) -> str:
    """The one spelling of a setting's name."""
    setting = entry(name)
    if not setting.family:
        return name
    member = setting.member(name)
    try:
        return name.removesuffix(member) + setting.family.spell(member)
    except InputError as error:
        raise InputError(f"{brief(name)}: {error}") from None


def section_of(name: str) -> Section:
    """``address`` is the test address, which provisioning adds and no profile may name."""
    if name.startswith("probe."):
        return "probe"
    return "nic" if name == "address" else entry(name).section


def in_section(settings: Mapping[str, Any], section: str) -> Settings:
    return {name: value for name, value in settings.items() if section_of(name) == section}


def needs_reboot(name: str) -> bool:
    setting = find(name)
    return setting is not None and setting.section == "boot"


def host_wide(settings: Mapping[str, Any]) -> Settings:
    """The settings that change the host, and not only the probe's process."""
    return {k: v for k, v in settings.items() if v is not None and section_of(k) != "probe"}


def value_of(settings: Mapping[str, Any], name: str) -> Any:
    """A setting's value, or its default."""
    return settings.get(name) or SETTINGS[name].default
