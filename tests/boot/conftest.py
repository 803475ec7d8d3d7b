from pathlib import Path

import pytest

from jitterlab.host.api import Host
from jitterlab.host.boot import api, status


class Roles:
    """The calls that the two roles make, on a board that is only a folder."""

    def __init__(self, board, host):
        self.board, self.host = board, host

    def install(self, kernel="rt", files=(), **options):
        options = {"allow_controller": False, "allow_install": True, **options}
        order = api.order_kernel(self.host, kernel, list(files), **options)

        def journal(state):
            names, allowed = order["package_files"], options["allow_controller"]
            api.journal_installation(self.host, state, kernel, names, allowed)

        if order["installer"]:
            journal("open")
            try:
                self.board.run(order["installer"], "install", *order["packages"])
                journal("installed")
            finally:
                journal("closed")
        return order

    def select(self, kernel, arguments=(), restore=False, **options):
        options = {"allow_controller": False, "allow_reboot": True, **options}
        plan = api.select(self.host, kernel, list(arguments), restore, **options)
        if plan["reboot_needed"] and not self.host.check_mode:
            api.start_trial(self.host, kernel, list(arguments), 300)
            api.end_trial(self.host, kernel, list(arguments), restore)
        return plan

    def switch(self, kernel, arguments=()):
        return self.install(kernel)["changed"] | self.select(kernel, arguments)["changed"]

    def restore(self):
        changed = self.select(None, restore=True)["changed"]
        return changed | api.remove_kernels(self.host, False)["changed"]

    def status(self, kernel, arguments=()):
        return status.status(self.host, kernel, arguments)


@pytest.fixture
def roles_on(tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)  # Most of these tests' time.

    def make(kind, **host):
        board = kind(tmp_path / "root")
        for module in (api, status):
            monkeypatch.setattr(module, "Machine", lambda: board)
        fields = {"is_controller": False, "check_mode": False, **host}
        return board, Roles(board, Host("board", tmp_path, tmp_path / "state", Path(), **fields))

    return make
