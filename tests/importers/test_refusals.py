"""Damaged and oversized files, batches and repeated imports."""

import gzip
import os
import random
import re
from pathlib import Path

import pytest

from jitterlab.errors import InputError
from jitterlab.importers import read_file, source
from jitterlab.store.measurements import Samples

FIXTURES = sorted(p for p in (Path(__file__).parent / "fixtures").iterdir() if p.suffix != ".md")
TABLE = b"rtt_us\n" + b"".join(b"%d\n" % n for n in range(1, 1001))
BAD_FILES = {
    "empty": (b"", "is empty"),
    "blank": (b"\xef\xbb\xbf \r\n\n", "is empty"),
    "empty gzip": (gzip.compress(b""), "is empty"),
    "binary": (random.Random(1).randbytes(4096), "is binary"),
    "zeros": (bytes(4096), "is binary"),
    "spreadsheet": (b"PK\x03\x04" + bytes(50), "save it as CSV"),
    "cut gzip": (gzip.compress(TABLE)[:-20], "truncated"),
    "zeros after a power cut": (TABLE * 30 + bytes(512), "binary data"),
    "endless line": (b"1" * 3 * 2**20, "line is too long"),
    "other JSON": (b'{"rtt": [1, 2]}', "JSON"),
    "deep JSON": (b'{"irtt": ' + b"[" * 100_000, "nested too deeply"),
    "prose": (b"Dear colleague,\nhere are\nthe 3 files.\n", "no latencies found"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_refused_by_name(importing, kind):
    content, complaint = BAD_FILES[kind]
    file = importing.write(content)
    message = importing.refuse(file, "--unit", "us")
    assert str(file) in message
    assert complaint in message


def test_what_is_no_regular_file_is_refused(importing, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in importing.refuse(tmp_path / "pipe")
    assert "is a folder" in importing.refuse(tmp_path)
    assert "no such file" in importing.refuse(tmp_path / "absent")


def test_an_oversized_file_is_refused(importing):
    file = importing.write(TABLE)
    os.truncate(file, source.MAX_BYTES + 1)
    assert "too large" in importing.refuse(file)


def test_a_gzip_bomb_is_refused(importing):
    member = gzip.compress(b"1\n" * 2**20)
    assert "over 200 times its size" in importing.refuse(
        importing.write(member * 100), "--unit", "us"
    )


def test_oversized_json_is_refused(importing):
    file = importing.write(b'{"irtt": 1' + b" " * source.HEAD_BYTES)
    os.truncate(file, source.MAX_JSON_BYTES + 1)
    assert "too large" in importing.refuse(file)


def read_whole(path):
    column = "127.0.0.2" if "two-targets" in path.name else None
    imported = read_file(path, "ns" if "-ns" in path.name else None, column)
    if isinstance(imported.data, Samples):
        return imported, [value for chunk in imported.data.chunks for value in chunk.value_ns]
    return imported, imported.data


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_file_cut_inside_a_line_is_refused_or_flagged_or_has_lost_nothing(tmp_path, fixture):
    raw, cut = fixture.read_bytes(), tmp_path / fixture.name
    _, whole = read_whole(fixture)
    inside = [match.end() for match in re.finditer(rb"[^\s](?!\n)", raw)]
    for length in random.Random(1).sample(inside, min(30, len(inside))):
        cut.write_bytes(raw[:length])
        try:
            imported, found = read_whole(cut)
        except InputError:
            continue
        assert found == whole or "no-footer" in imported.flags, raw[:length][-80:]


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_damaged_file_never_gives_a_traceback(importing, fixture):
    chance = random.Random(2)
    for _ in range(12):
        raw = bytearray(fixture.read_bytes())
        start = chance.randrange(len(raw))
        raw[start : start + chance.randrange(30)] = chance.choice(
            [b"", b"9" * 25, b"-", b"\n", b"x"]
        )
        result = importing.cli("import", importing.write(bytes(raw)), "--out", importing.campaign)
        assert result.exit_code in (0, 2), result.output


def test_one_refusal_leaves_no_run_of_the_batch(importing, fixtures):
    late_error = importing.write(TABLE + b"oops\n")
    importing.refuse(fixtures / "ping.txt", late_error)

    importing.accept(fixtures / "oslat.txt")
    importing.refuse(fixtures / "ping.txt", late_error)
    assert [summary["run"] for summary in importing.summaries()] == ["oslat"]


def test_the_same_content_is_imported_once(importing):
    file, packed = importing.write(TABLE, "a.csv"), importing.write(gzip.compress(TABLE), "b.gz")
    importing.accept(file, file)
    assert "already imported" in importing.accept(packed, "--column", "rtt_us", "--unit", "us")
    assert [summary["run"] for summary in importing.summaries()] == ["a"]


def test_another_column_is_another_run_but_another_unit_is_refused(importing):
    file = importing.write("a,b\n1,2\n", "log.csv")
    importing.accept(file, "--column", "a", "--unit", "us")
    importing.accept(file, "--column", "b", "--unit", "us")
    assert "delete that run" in importing.refuse(file, "--column", "b", "--unit", "ms")
    assert [(s["run"], s["max_us"]) for s in importing.summaries()] == [("log", 1), ("log-2", 2)]


def test_any_file_name_gives_a_visible_run(importing):
    names = [".hidden", "<b> & $(x).csv", "\N{CJK UNIFIED IDEOGRAPH-5EF6}" * 80, "..."]
    importing.accept(*(importing.write(f"rtt_us\n{n}\n", name) for n, name in enumerate(names)))
    assert sorted(summary["max_us"] for summary in importing.summaries()) == [0, 1, 2, 3]


def test_a_run_or_a_file_is_no_campaign(importing):
    file = importing.write(TABLE)
    importing.accept(file)
    for out in (file, importing.campaign / "input"):
        result = importing.cli("import", file, "--out", out)
        assert (result.exit_code, "folder of a campaign" in result.output) == (2, True)
