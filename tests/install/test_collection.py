"""The collection as Ansible's own tools see it, from outside the checkout."""

import json
import subprocess

import pytest

from support.lab import BIN


@pytest.mark.parametrize(
    ("kind", "patterns"),
    [("module", ["plugins/modules/*.py", "plugins/action/*.py"]), ("role", ["roles/*"])],
)
def test_ansible_doc_shows_every_plugin(repo, tmp_path, kind, patterns):
    names = {f"jitterlab.lab.{path.stem}" for pattern in patterns for path in repo.glob(pattern)}
    command = [BIN / "ansible-doc", "--json", "--type", kind, *names]
    done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
    shown = json.loads(done.stdout)
    assert "jitterlab.lab.qdisc" in names or "jitterlab.lab.tuning" in names
    assert shown.keys() == names
    for entry in shown.values():
        pages = entry["entry_points"].values() if kind == "role" else [entry["doc"]]
        assert pages
        assert all(page["short_description"] for page in pages)
