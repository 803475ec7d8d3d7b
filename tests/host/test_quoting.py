"""What other programs say reaches our messages without escape codes and secrets."""

import select

import pytest

from jitterlab.common import shell
from jitterlab.common.errors import LabError
from jitterlab.host.jobs.keeper import Program, RunningProgram

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


@pytest.mark.parametrize(
    ("said", "env", "quoted"),
    [
        ("plain café", {}, "plain café"),
        ("\x1b[2J\x1b[31mred\x1b[0m \x1b]0;title\a\x1bcend", {}, "red end"),
        ("a\bb\a \x9b2Jc", {}, "a\\x08b\\x07 c"),
        ("line 1 of 11", {"DEBUG": "1"}, "line 1 of 11"),
        ("pin 4711 at 147110", {"PIN": "4711"}, "pin *** at 147110"),
        ("key=hunter2-long", {"A": "hunter2", "B": "hunter2-long"}, "key=***"),
        ("hun\x1b[1mter2", {"A": "hunter2"}, "***"),
        ("top line\nmiddle line\nlast line", {"A": "top line\nmiddle line\nlast line"}, "*** ***"),
        ("hunter2" + "x" * 397, {"A": "hunter2"}, "***" + "x" * 397),
    ],
)
def test_a_programs_last_words(tmp_path, said, env, quoted):
    argv = ["sh", "-c", 'printf %s "$0" >&2; exit 1', said]
    process = RunningProgram(Program(argv, 60, tmp_path, env=env))
    select.select([process], [], [], 50)
    assert process.stop().describe() == f"exit 1: {quoted}"


def test_a_host_tools_complaint():
    with pytest.raises(LabError, match=r"failed: red$"):
        shell.run("sh", "-c", r"printf '\033[31mred' >&2; exit 1")
