"""Resuming tells an upgrade from what provisioning itself changes, before any reboot."""

import pytest

from jitterlab.control.resuming import refusal
from jitterlab.host import forecast, proof
from jitterlab.store.record import RunRecord
from support.boards import Debian

STAGES = {
    "stock": ({"kernel": "stock"}, []),
    "rt": ({"kernel": "rt", "cmdline.skew_tick": 1}, ["skew_tick=1"]),
}


@pytest.fixture
def measured_on_both(roles_on, monkeypatch):
    """A board that has run a cell of each stage, and what it answers to a resume of one."""
    board, roles = roles_on(Debian)
    monkeypatch.setattr("jitterlab.host.boot.machine.Machine", lambda: board)

    def booted():
        return {"kernel": {"release": board.release}, "cmdline": " ".join(board.cmdline)}

    monkeypatch.setattr(proof, "booted", booted)
    runs = {}
    for name, (settings, words) in STAGES.items():
        roles.switch(settings["kernel"], words)
        runs[name] = RunRecord(name, bench="b", proof={"client": forecast.as_found(roles.host)})

    def resume(name):
        coming = forecast.forecast(roles.host, STAGES[name][0], {})
        return refusal([runs[name]], "b", "client", coming)

    return board, roles, resume


def test_provisioning_makes_no_difference(measured_on_both):
    board, roles, resume = measured_on_both
    for step in (lambda: None, board.reboot, lambda: roles.switch("stock"), roles.restore):
        step()
        assert [resume(name) for name in STAGES] == [None, None]


def test_a_replaced_kernel_is_seen_while_another_is_running(measured_on_both):
    board, _, resume = measured_on_both
    newer = "6.1.0-99-amd64"
    menu = "/boot/grub/grub.cfg"
    board.write(menu, board.read(menu).replace(board.stock, newer))
    assert resume("rt") is None
    assert f"kernel: {board.stock} and {newer}" in resume("stock")


def test_an_argument_that_is_not_ours_is_a_difference(measured_on_both):
    board, _, resume = measured_on_both
    board.write("/proc/cmdline", " ".join([*board.cmdline, "mitigations=off"]))
    assert all("without and with mitigations=off" in resume(name) for name in STAGES)
