"""The sleeping call, and the line that is made of its report."""

import base64
import io
import os
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pytest

from jitterlab.control import bundle, watching
from jitterlab.control.action import Exit
from jitterlab.control.remote import Remote
from jitterlab.store.incoming import Incoming

NEWS = {"run": "r", "remarks": [], "p50_us": 20, "max_us": 90, "missed_deadlines": 503}


def follow(folder, report):
    lines, incoming = [], Incoming(folder, "c")
    incoming.attach(os.getpid())
    first = {"runs": [], "done": 0, "earlier": 0, "total": 1, "later_s": 0, "at": 0}
    incoming.set_progress("b", first)
    action = SimpleNamespace(say=lines.append, var=lambda name, default: default, is_remote=False)
    remote = SimpleNamespace(action=action, await_report=lambda: report | {"finished": True})
    session = SimpleNamespace(incoming=incoming, benches=["b"], controller=os.getpid())
    return watching.watch(remote, session, "b"), lines


@pytest.mark.parametrize(
    ("counts", "ending"),
    [
        ({"skipped": 500, "lost": 2}, ", of which 500 skipped, 2 lost and so not in the max"),
        ({"skipped": 0, "lost": 0}, ""),
        ({}, ""),
    ],
)
def test_the_line_says_what_its_maximum_leaves_out(tmp_path, counts, ending):
    halt, lines = follow(tmp_path, {"news": [NEWS | counts], "done": 1, "halt": None})
    assert halt is None
    assert lines == [f"[1/1] r: median 20 us, max 90 us, 503 missed{ending}"]


def test_a_halt_is_known_by_its_code(tmp_path):
    halt, _ = follow(tmp_path, {"news": [], "done": 0, "halt": "words", "halt_code": "stopped"})
    assert (str(halt), halt.code) == ("words", "stopped")
    older, _ = follow(tmp_path, {"news": [], "done": 0, "halt": "the campaign was stopped"})
    assert older.code == "stopped"


def test_a_host_that_lost_our_folder_gets_the_code_again_and_has_no_runner(tmp_path):
    def run_python(arguments):
        command = f"echo Welcome; {sys.executable} {arguments}"
        done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
        return Exit(done.returncode, done.stdout.replace("\n", "\r\n"), done.stderr)

    def module(name, args):
        with zipfile.ZipFile(io.BytesIO(base64.b64decode(bundle.encoded()))) as archive:
            archive.extractall(tmp_path / "bundles" / bundle.digest())
        return {"changed": False}

    action = SimpleNamespace(
        home=str(tmp_path),
        state_dir=str(tmp_path / "state"),
        run_python=run_python,
        module=module,
        remove_temporary_files=lambda: None,
    )
    report = Remote(action, "c").await_report()
    halt, _ = follow(tmp_path, report)
    assert str(halt) == "the runner has gone"
