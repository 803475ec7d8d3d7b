"""The inventory's power_cycle_command, and the run that a hang is put down to."""

from types import SimpleNamespace

import pytest

from jitterlab.control import hangs
from jitterlab.errors import InputError, LabError


def host_with(command):
    said = []
    return SimpleNamespace(var=lambda *_: command, say=said.append, host_name="a", said=said)


def test_list_is_not_read_by_a_shell(tmp_path):
    hangs.cycle_power(host_with(["touch", f"{tmp_path}/a; b"]))
    assert [path.name for path in tmp_path.iterdir()] == ["a; b"]


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("echo no such outlet >&2; false hunter2", "failed: no such outlet"),
        (["/absent/pdu", "hunter2"], "failed: /absent/pdu: No such file"),
    ],
)
def test_failure_is_explained_without_the_commands_words(command, why):
    host = host_with(command)
    with pytest.raises(LabError, match=why) as raised:
        hangs.cycle_power(host)
    assert "hunter2" not in f"{raised.value} {host.said}"


@pytest.mark.parametrize("command", [True, 3, [], {"outlet": 3}, [["a"]]])
def test_anything_else_is_refused(command):
    with pytest.raises(InputError, match="power_cycle_command must be"):
        hangs.power_command(host_with(command))


def test_hang_between_two_cells_spoils_the_one_before():
    runs = {name: {"interruption": None} for name in ("a", "z")}
    hangs.blame({"runs": runs}, ["z", "a", "never-begun"])
    assert runs == {
        "a": {"interruption": "the host hung after the cell, and was power-cycled"},
        "z": {"interruption": None},
    }
