"""Kernel configuration files, and what became of the options that were asked for."""

from __future__ import annotations

import difflib
import re
from pathlib import Path
from typing import NamedTuple

from jitterlab.resources import package_root

Options = dict[str, str | int]
"""By name without ``CONFIG_``: y, n, a number or a text."""

_ENTRY = re.compile(r"(?m)^[ \t]*(?:menu)?config[ \t]+(\w+).*\n((?:[ \t].*\n|\n)*)")


class Symbol(NamedTuple):
    """An option as the source's Kconfig files define it."""

    kind: str
    settable: bool
    depends: list[str]


def minimal() -> Options:
    return parse((package_root() / "kernel" / "minimal.config").read_text())


def parse(text: str) -> Options:
    options: Options = {}
    for name, value in re.findall(r"(?m)^CONFIG_(\w+)=(.*)$", text):
        if re.fullmatch(r"-?[0-9]+|0x[0-9a-fA-F]+", value):
            options[name] = int(value, 16 if "x" in value else 10)
        else:
            options[name] = value.strip('"')
    return options


def render(options: Options, symbols: dict[str, Symbol]) -> str:
    lines = []
    for name, value in options.items():
        kind = symbols[name].kind if name in symbols else "bool"
        if kind == "string":
            lines.append(f'CONFIG_{name}="{value}"')
        elif kind == "hex" and isinstance(value, int):
            lines.append(f"CONFIG_{name}={value:#x}")
        elif value == "n":
            lines.append(f"# CONFIG_{name} is not set")
        else:
            lines.append(f"CONFIG_{name}={value}")
    return "\n".join([*lines, ""])


def symbols_of(source: Path) -> dict[str, Symbol]:
    """Every option that an x86 build of this source knows."""
    symbols: dict[str, Symbol] = {}
    for path in sorted(source.rglob("Kconfig*")):
        parts = path.relative_to(source).parts
        if not path.is_file() or (parts[0] == "arch" and parts[1] not in ("x86", "Kconfig")):
            continue
        text = path.read_text(errors="replace").replace("\\\n", " ")
        for name, entry in _ENTRY.findall(text):
            body = re.split(r"(?m)^\s*help\s*$", entry)[0]
            kind = re.search(r"(?m)^\s*(?:def_)?(bool|tristate|int|hex|string)\b", body)
            prompt = re.search(r"(?m)^\s*(bool|tristate|int|hex|string|prompt)[ \t]+[\"']", body)
            depends = [" ".join(d.split()) for d in re.findall(r"(?m)^\s*depends on (.*)", body)]
            if prompt or name not in symbols:
                symbols[name] = Symbol(kind[1] if kind else "bool", bool(prompt), depends)
    return symbols


def ineffective(wanted: Options, found: Options, symbols: dict[str, Symbol]) -> list[str]:
    """A line for each wanted option that the configuration lacks, with the likely cause."""
    lines = []
    for name, value in wanted.items():
        outcome = found.get(name, "n")
        if name not in symbols:  # Also when it is wanted off: a misspelt name would pass.
            hints = [f"did you mean '{n}'?" for n in difflib.get_close_matches(name, symbols, n=1)]
            lines.append("; ".join([f"unknown kernel option '{name}'", *hints]))
        elif str(outcome) != str(value):
            cause = _cause(symbols[name], value, outcome)
            lines.append(f"{name} is {outcome}, not {value}: {cause}")
    return lines


def _cause(symbol: Symbol, value: str | int, outcome: str | int) -> str:
    if not symbol.settable:
        return "it has no prompt, and follows from other options"
    if (symbol.kind in ("bool", "tristate")) != (value in ("y", "n")):
        return f"its type is {symbol.kind}"
    if outcome == "y":
        return "another option selects it"
    if outcome != "n":
        return "the value is out of its range"
    own = f"it depends on {' and '.join(symbol.depends)}, and on" if symbol.depends else "it needs"
    return f"{own} the menu that it is in"
