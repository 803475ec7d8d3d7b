"""Writes ``docs/reference.md`` from the catalog: ``make reference``."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

from jitterlab.common import units
from jitterlab.common.catalog.entry import Section, Setting
from jitterlab.common.catalog.presets import PRESETS
from jitterlab.common.catalog.probe import MODES, OPTIONS, Option
from jitterlab.common.catalog.settings import SETTINGS
from jitterlab.common.catalog.transports import TRANSPORTS

_SECTIONS: dict[Section, tuple[str, str]] = {
    "probe": ("The probe's process", "These change nothing else, so they work on the local lab."),
    "boot": ("Kernel and command line", "These take a reboot; see [kernels.md](kernels.md)."),
    "sysctl": ("Scheduler and power", "The role `sysctl` owns these."),
    "cpuset": ("The shield", "The role `cpuset` owns this."),
    "irq": ("Interrupts", "The role `irq` owns these."),
    "nic": ("Network card", "The role `nic` owns these. They apply to the bench's `interface`."),
    "qdisc": ("Queueing", "The role `qdisc` owns these."),
}
_PAGE = """\
# Reference

<!-- Written by `make reference` from src/jitterlab/common/catalog. Edit the entries there. -->

## Settings

A [profile](profiles.md) or an experiment sets these. `null`, like a setting left out, means as
first found. *CPUs* is `isolated`, `housekeeping` or a list such as `2-3,6`. *A CPU* is a number, or
one of those two words for the first CPU of that group.

{settings}

### Files in /sys

```yaml
settings:
  sysfs.kernel/mm/transparent_hugepage/enabled: never
  sysfs.devices/system/cpu/cpu*/power/pm_qos_resume_latency_us: 20
```

- The path may start with `/` or `/sys/`, or have dots in place of all its slashes. Records and
  readings spell it as above. With `*`, `?` or `[0-3]`, every match is set.
- A file that reads `always [madvise] never` takes one of those words. `true` and `false` are
  written as 1 and 0, and any other word, such as `on`, as typed.
- Refused before any change: a path that leaves `/sys`, a file that two settings name, and one that
  cannot be read back and put back, such as a write-only trigger or a read-only counter.
- A sysctl or path that the host lacks is `unsupported`. If the host has nearly that name, it is an
  error that offers the real one.

## Probe options

An [experiment](experiments.md) sets these under `probe`. In the modes `ping` and `cycle` they are
[the probe's flags](probe.md): `busy_poll` is `--busy-poll`. An option that the mode has no use for
is left out, of the command and of the record, so that one profile serves every mode. In a matrix,
`off` is the level without the option.

{options}

## Transports

{transports}

## Presets

For [`jitterlab run --preset`](this-machine.md#a-device-that-answers-ping). The sources give no miss
rate, so the default applies. With `--period`, the deadline keeps its share of it.

{presets}

## Units

A duration is a number and a unit, or several, as in `1.5ms` or `1h30m`. Only zero needs no unit.

{durations}

- A bit rate is written as in `1.5G` or `100 Mbit/s`. Its prefixes are {prefixes}.
- A fraction is written as in `0.001`, `1e-3` or `0.1%`.
- The latencies of a log or an imported file are in one of {latencies}.
"""


def page() -> str:
    sizes = sorted(set(units.DURATION_UNITS.values()))
    durations = (
        (_code(unit for unit, ns in units.DURATION_UNITS.items() if ns == size), f"{size:,}")
        for size in sizes
    )
    transports = (
        (f"`{t.name}`", t.meaning, f"`{t.mode}`", _code(t.wiring), _code(t.faces), t.max_bytes)
        for t in TRANSPORTS.values()
    )
    return _PAGE.format(
        settings="\n\n".join(_sections()),
        options=_table(
            "Option | Value | Default | Modes | Transports | Responder too | Meaning",
            map(_option, OPTIONS.values()),
        ),
        transports=_table("Transport | Meaning | Mode | Needs | May face | Most bytes", transports),
        presets=_table(
            "Preset | Period | Deadline | Most misses in a row | Requirement | Source",
            ((f"`{preset.name}`", *preset[1:]) for preset in PRESETS.values()),
        ),
        durations=_table("Unit | Nanoseconds", durations),
        prefixes=_code(filter(None, units.BITS_PER_PREFIX)),
        latencies=_code(units.NS_PER_UNIT),
    )


def _sections() -> Iterator[str]:
    for section, (title, lead) in _SECTIONS.items():
        settings = (setting for setting in SETTINGS.values() if setting.section == section)
        rows = [
            (_code(setting.name for setting in alike), *cells)
            for cells, alike in groupby(settings, _described)
        ]
        yield f"### {title}\n\n{lead}\n\n" + _table("Setting | Value | Meaning", rows)


def _described(setting: Setting) -> tuple[str, str]:
    sentences = [setting.meaning]
    if setting.default:
        sentences.append(f"By default `{setting.default}`")
    if setting.file:
        sentences += [f"It implies `{name}: {value}`" for name, value in setting.file.implies]
    if setting.file and not setting.family:
        sentences.append(f"The file is `{setting.file.path}`")
    return setting.value.text, ". ".join(sentences)


def _option(option: Option) -> tuple[object, ...]:
    return (
        f"`{option.name}`",
        option.value.text + (", or `off`" if option.needed_in == "every cell" else ""),
        f"`{option.default}`" if option.default else "",
        "all" if option.modes == MODES else _code(option.modes),
        "" if len(option.transports) == len(TRANSPORTS) else _code(option.transports),
        "yes" if option.responder else "",
        option.meaning,
    )


def _code(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def _table(header: str, rows: Iterable[Iterable[object]]) -> str:
    lines = [" | ".join(str(cell or "") for cell in row) for row in rows]
    rule = " | ".join("---" for _ in header.split("|"))
    return "\n".join(f"| {line} |" for line in (header, rule, *lines))


if __name__ == "__main__":
    print(page(), end="")
