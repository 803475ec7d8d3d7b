"""What terminals, mail and logs put around a tool's output never changes its figures."""

import random
from pathlib import Path

import numpy as np
import pytest

from jitterlab.errors import InputError
from jitterlab.importers import read_file
from jitterlab.store.measurements import Samples

FIXTURES = sorted(p for p in (Path(__file__).parent / "fixtures").iterdir() if p.suffix != ".md")
KNOWN_MARGINS = [
    "    ",
    "\t",
    "\N{NO-BREAK SPACE}" * 2,
    "> ",
    ">> > ",
    "^C",
    "\x03",
    "\r",
    "\x1b[0;32m\x1b(B\x1b]0;root@rt: ~\x07",
    "root@rt-1:~/tests# ",
    "[me@rt ~]$ ",
    "Mar 01 10:00:00 ",
    "Mar  1 10:00:00 rt-1 bench[812]: ",
    "Mär 01 10:00:00.123456 RT1 root: ",
    "Fri Mar  1 10:00:00 UTC 2024: ",
    "Fri 2024-03-01 10:00:00 CET ",
    "2024-03-01T10:00:00+0100 rt bench[812]: ",
    "2024-03-01 10:00:00,123 - INFO - ",
    "[2024-03-01T10:00:00.123Z] ",
    "2024-03-01T10:00:00.1234567Z ",
    "2024-03-01T10:00:00.123456Z 01O ",
    "test\tRun the bench\t2024-03-01T10:00:00.1234567Z ",
    "10:00:00  ",
    "1709287200.123456 ",
    "[   12.345678] rt bench[812]: ",
    "bench-1  | ",
]
UNKNOWN_MARGINS = ["rt1: ", "# ", "+", '"', "17 ", "17: ", "[ok] ", "JK> ", "\N{BULLET} "]


def figures(folder, fixture, lines):
    path = folder / fixture.name
    path.write_bytes("".join(lines).encode())
    unit = "ns" if "-ns" in path.name else None
    imported = read_file(path, unit, "127.0.0.2" if "two-targets" in path.name else None)
    data = imported.data
    if isinstance(data, Samples):
        data = np.concatenate([chunk.value_ns for chunk in data.chunks]).tolist()
    return imported.tool, data, imported.counts, imported.flags


def lines_of(fixture):
    return fixture.read_text().splitlines(keepends=True)


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_known_margin_changes_nothing(tmp_path, fixture):
    lines, chance = lines_of(fixture), random.Random(fixture.name)
    expected = figures(tmp_path, fixture, lines)
    tries_all = fixture.name in ("cyclictest-histofall.txt", "made-hwlatdetect.txt")
    for margin in KNOWN_MARGINS if tries_all else chance.sample(KNOWN_MARGINS, 4):
        assert figures(tmp_path, fixture, [margin + line for line in lines]) == expected, margin
    mixed = [chance.choice(["", *KNOWN_MARGINS]) + line for line in lines]
    session = ["me@rt:~$ cat result\n", *mixed, "me@rt:~$ "]
    assert figures(tmp_path, fixture, session) == expected


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_prefixed_and_repeated_lines_give_the_same_figures_or_a_refusal(tmp_path, fixture):
    lines, chance = lines_of(fixture), random.Random(fixture.name)
    expected = figures(tmp_path, fixture, lines)
    for _ in range(20):
        changed = list(lines)
        start = chance.randrange(len(lines))
        stop = start + chance.choice([1, 1, 3, len(lines)])
        if chance.random() < 0.4:
            changed[start:start] = lines[start:stop]
        else:
            margin = chance.choice(chance.choice([KNOWN_MARGINS, UNKNOWN_MARGINS, UNKNOWN_MARGINS]))
            changed[start:stop] = [margin + line for line in lines[start:stop]]
        try:
            found = figures(tmp_path, fixture, changed)
        except InputError:
            continue
        assert found == expected, changed[start:stop]


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_two_runs_in_one_file_are_refused(tmp_path, fixture):
    with pytest.raises(InputError, match="holds two runs"):
        figures(tmp_path, fixture, lines_of(fixture) * 2)
