"""A real CPU quota, on a cgroup of the test's own, from the hosts' proof to ``check``."""

import json
from pathlib import Path

import pytest

from support.lab import wait_for
from support.runs import cli

pytestmark = pytest.mark.lab

VERSION_1, VERSION_2 = Path("/sys/fs/cgroup/cpu"), Path("/sys/fs/cgroup")
EXPERIMENT = """
duration: 3s
probe: {mode: cycle}
load: busy
loads: {busy: {jobs: [{tool: command, args: [sh, -c, 'while :; do :; done']}]}}
"""


@pytest.fixture
def cgroup(lab):
    top = VERSION_1 if (VERSION_1 / "cpu.stat").exists() else VERSION_2
    folder = top / lab.name
    try:
        (folder / "inner").mkdir(parents=True)
    except OSError as error:
        pytest.skip(f"cannot make a cgroup: {error}")
    yield folder
    lab.close()
    wait_for(lambda: not (folder / "inner/cgroup.procs").read_text(), "an empty cgroup")
    (folder / "inner").rmdir()
    folder.rmdir()


def test_the_quota_of_the_runners_parent_cgroup_is_named(lab, cgroup):
    quota = cgroup / ("cpu.cfs_quota_us" if cgroup.parent == VERSION_1 else "cpu.max")
    if not quota.exists():
        pytest.skip("the cgroup has no CPU controller")
    lab.experiment(EXPERIMENT + "repeats: 2")
    playing = lab.start()
    (cgroup / "inner/cgroup.procs").write_text(str(playing.process.pid))
    lab.await_cell(2)
    quota.write_text("20000")  # Of every 100 ms.
    wait_for(lambda: not lab.processes("client", "jitterprobe cycle"), "the cell's end")
    quota.write_text("-1" if cgroup.parent == VERSION_1 else "max")
    playing.finish()

    def throttled_ns(record):
        return record.proof["client"]["platform"]["cgroups"][f"/{lab.name}"]["throttled_ns"]

    free, bound = sorted(lab.records("valid"), key=throttled_ns)
    assert throttled_ns(free) == 0 < throttled_ns(bound)
    run = lab.data / "raw/c" / bound.run
    (row,) = json.loads(cli("check", run, "--json", code=1).stdout)
    assert "a cgroup's CPU quota ran out in" in row["reason"]
    assert row["platform_stalls"]["cause"] == "cgroup"
