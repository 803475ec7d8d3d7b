"""The section ``sysctl``, and the settings that the catalog declares as files in /proc or /sys."""

from __future__ import annotations

import re
from collections.abc import Iterator

from jitterlab.common.catalog.entry import KernelFile, Section
from jitterlab.common.catalog.settings import SETTINGS, entry, in_section
from jitterlab.common.cpulists import format_list
from jitterlab.common.errors import InputError, brief, unknown_name
from jitterlab.common.units import parse_duration
from jitterlab.host.boot import secure
from jitterlab.host.boot.machine import Machine
from jitterlab.host.tuning import kthreads, memory, power, slips, system
from jitterlab.host.tuning.knob import File, MaskFile, Missing, Want, marked_choice
from jitterlab.host.tuning.target import Target

_TRIGGERS = r"/sys/power/state|/sys/firmware/efi/efivars/.*|.*/uevent|.*/cgroup\.(procs|threads)"
"""They can be read, but writing what was read does not take a write back."""


def wants(target: Target) -> Iterator[Want]:
    wanted = [
        *file_wants(target, "sysctl"),
        *power.wants(target),
        *kthreads.wants(target),
        *memory.wants(target),
    ]
    owners: dict[str, str] = {}
    for want in wanted:
        owner = owners.setdefault(want.knob.subject, want.setting)
        is_other = owner not in (want.setting, want.setting.replace(".isolated.", "."))
        if is_other and not isinstance(want.knob, Missing):
            raise InputError(f"{owner} and {want.setting} both set {want.knob.subject}; keep one")
    yield from wanted


def file_wants(target: Target, section: Section) -> Iterator[Want]:
    """For each of a section's settings whose entry has a file, in the catalog's order."""
    order = list(SETTINGS)
    names = [name for name in in_section(target.settings, section) if name != "address"]
    for name in sorted(names, key=lambda name: order.index(entry(name).name)):
        yield from _setting(target, name, target.settings[name])


def _setting(target: Target, name: str, value: object) -> Iterator[Want]:
    setting = entry(name)
    if not (file := setting.file):
        return
    text = _written(target, name, value, file)
    member = setting.member(name)
    pattern = file.path.replace("{member}", member if "/" in member else member.replace(".", "/"))
    if pattern.startswith("/sys/kernel/debug/") and secure.lockdown(Machine(system.ROOT)):
        yield Want(name, Missing("the kernel is locked down, as under Secure Boot: no debugfs"))
        return
    paths = _matches(target, name, pattern)
    if not paths:
        is_checked = setting.family and not target.stored
        if is_checked and (real := slips.real_name(name, pattern, file.path)):
            raise InputError(f"this host has no {name}; did you mean '{real}'?", code="misspelt")
        yield Want(name, Missing(file.absent or f"{pattern} is absent or unreadable"))
        return
    for other, needed in file.implies:
        if other not in target.settings:
            yield from _setting(target, other, needed)
        elif str(target.settings[other]) != str(needed):
            raise InputError(f"{name}: the kernel allows it only with {other}: {needed}")
    if setting.name == "sysfs.PATH":
        paths = list(dict.fromkeys(_settable(name, path, text) for path in paths))
    knob = MaskFile if file.form == "cpu mask" else File
    yield from (Want(name, knob(path), text) for path in paths)


def _written(target: Target, name: str, value: object, file: KernelFile) -> str:
    if file.form == "nanoseconds":
        return str(parse_duration(value))
    if file.form in ("cpu list", "cpu mask"):
        return format_list(target.layout.resolve(name, value))
    return file.switch[value] if isinstance(value, bool) else str(value)


def _matches(target: Target, name: str, pattern: str) -> list[str]:
    """Nothing, unless each CPU that the pattern stands for has its file."""
    patterns = [pattern]
    if "{isolated}" in pattern:
        isolated = target.layout.resolve(name, "isolated")
        patterns = [pattern.replace("{isolated}", str(cpu)) for cpu in isolated]
    found = [system.glob(one) for one in patterns]
    return [path for matches in found for path in matches] if all(found) else []


def _settable(name: str, path: str, value: str) -> str:
    """The file that a user's path leads to, if a value in it can be read back and put back."""
    real, top = system.path(path).resolve(), system.path("/sys").resolve()
    if not real.is_relative_to(top):
        raise InputError(f"{name}: {path} is a link that leads out of /sys")
    path = f"/sys/{real.relative_to(top)}"
    if not real.is_file():
        raise InputError(f"{name}: {path} is not a file")
    if not real.stat().st_mode & 0o222:
        raise InputError(f"{name}: {path} is read-only")
    if not real.stat().st_mode & 0o444 or re.fullmatch(_TRIGGERS, path):
        raise InputError(f"{name}: {path} is a trigger, which cannot be verified or undone")
    shown = " ".join((system.read(path) or "").split())
    if marked_choice(shown):
        choices = [word.strip("[]()") for word in shown.split()]
        # A disk's list leaves out the schedulers whose modules the write would load.
        if value not in choices and (real.name != "scheduler" or slips.nearest(value, choices)):
            raise InputError(f"{name}: {unknown_name('value', value, choices)}")
    elif " " in shown and len(shown.split()) != len(value.split()):
        raise InputError(f"{name}: {path} reads '{brief(shown)}', so '{value}' cannot be verified")
    return path
