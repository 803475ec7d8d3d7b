"""What follows from an entry of the catalog."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from jitterlab.common.catalog import reference
from jitterlab.errors import InputError
from jitterlab.plan.planner import plan_experiment

ENTRY = """
    Option("batch_gap", Time("1us", "1s"), "The pause after a batch", _PING, in_profiles=True),"""
USE = """
import json
from jitterlab.common.catalog import reference
from jitterlab.errors import InputError
from jitterlab.plan.planner import plan_experiment
from jitterlab.plan.profiles import check_settings

try:
    check_settings({"probe.batch_gap": "2s"})
except InputError as error:
    refusal = str(error)
print(json.dumps({
    "flags": [cell.probe.flags("client")[-2:] for cell in plan_experiment("./new.yml").cells],
    "recorded": plan_experiment("./new.yml").cells[0].requested["probe"]["batch_gap_ns"],
    "old": plan_experiment("./old.yml").cells[0].id,
    "refusal": refusal,
    "rows": reference.page().count("batch_gap` | `1us` to `1s` |"),
}))
"""


def test_the_reference_is_current(repo):
    written = (repo / "docs" / "reference.md").read_text(encoding="utf-8")
    assert written == reference.page(), "run `make reference`"


def test_a_new_probe_option_is_one_entry(repo, tmp_path):
    package = tmp_path / "src" / "jitterlab"
    shutil.copytree(repo / "src" / "jitterlab", package)
    for name in ("responder", "playbooks", "experiments"):
        (tmp_path / name).symlink_to(repo / name)
    catalog = package / "common" / "catalog" / "probe.py"
    catalog.write_text(catalog.read_text().replace("\n)\n# fmt: on", f"{ENTRY}\n)\n# fmt: on"))
    (tmp_path / "old.yml").write_text("count: 5")
    (tmp_path / "new.yml").write_text("count: 5\nmatrix: {batch_gap: [0.5ms, 1s]}")
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    output = subprocess.check_output([sys.executable, "-c", USE], cwd=tmp_path, env=environment)
    assert json.loads(output) == {
        "flags": [["--batch-gap", "500us"], ["--batch-gap", "1s"]],
        "recorded": 500_000,
        "old": plan_experiment(str(tmp_path / "old.yml")).cells[0].id,
        "refusal": "probe.batch_gap: expected from 1us to 1s, not 2s",
        "rows": 2,
    }


@pytest.mark.parametrize("other", ["sysfs.kernel/mm/ksm/run", "sysfs./sys/kernel/mm/ksm/run"])
def test_an_axis_is_one_setting_however_its_path_is_spelt(tmp_path, other):
    path, axis = tmp_path / "a.yml", {"settings.sysfs./kernel/mm/ksm/run": [0, 1]}
    path.write_text(json.dumps({"count": 5, "settings": {other: 2}, "matrix": axis}))
    found = [cell.ends["client"].settings for cell in plan_experiment(str(path)).cells]
    assert found == [{"sysfs.kernel/mm/ksm/run": level} for level in (0, 1)]

    own = {"settings": {other: 2}}
    path.write_text(json.dumps({"count": 5, "client": own, "server": own, "matrix": axis}))
    with pytest.raises(InputError, match="is overridden by the client's own"):
        plan_experiment(str(path))
