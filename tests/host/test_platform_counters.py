"""The platform's counters, read from stand-in files."""

import os

import pytest

from jitterlab.host.platform_counters import growth, read_counters

V1 = "37 36 0:33 {top} /sys/fs/cgroup/cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n"
V2 = "46 36 0:42 {top} /sys/fs/cgroup rw - cgroup2 cgroup2 rw,nsdelegate\n"
CPUSET = "39 36 0:35 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"


def grown(root, before, after, virtual=False):
    readings = []
    for files in (before, after):
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        readings.append(read_counters(virtual, root))
    return growth(*readings, probe_in_cgroups=True)


def stat(*steal):
    lines = [f"cpu{cpu} 1 2 3 4 5 6 7 {ticks} 0 0" for cpu, ticks in enumerate(steal)]
    return {"proc/stat": "\n".join([f"cpu  1 2 3 4 5 6 7 {sum(steal)} 0 0", *lines, "ctxt 5"])}


def test_what_cannot_be_read_is_unknown(tmp_path):
    found = grown(tmp_path, {}, {})
    assert (found["steal_ns"], found["cgroups"], found["smi_count"]) == (None, None, None)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ((5, 7), (5, 19), {"0": 0, "1": 120_000_000}),
        ((5, 7), (5, 7), {"0": 0, "1": 0}),
        ((0, 0), (0, 0), None),
        ((5, 7), (5, 2, 9), {"0": 0}),
    ],
    ids=["stolen", "quiet", "never-reported", "ran-backwards-or-came-online"],
)
def test_steal(tmp_path, before, after, expected):
    assert grown(tmp_path, stat(*before), stat(*after))["steal_ns"] == expected


def test_version_2_counts_an_ancestors_quota(tmp_path):
    folder = "sys/fs/cgroup"
    before = {
        "proc/self/cgroup": "0::/pod/runner\n",
        "proc/self/mountinfo": V2.format(top="/"),
        f"{folder}/pod/runner/cpu.stat": "usage_usec 5\n",
        f"{folder}/pod/cpu.stat": "nr_periods 10\nnr_throttled 1\nthrottled_usec 5\n",
    }
    after = {f"{folder}/pod/cpu.stat": "nr_periods 30\nnr_throttled 9\nthrottled_usec 12\n"}
    assert grown(tmp_path, before, after)["cgroups"] == {
        "/pod": {"periods": 20, "throttled_periods": 8, "throttled_ns": 7000}
    }


def test_version_1_in_a_container_that_sees_only_its_own_cgroup(tmp_path):
    file = "sys/fs/cgroup/cpu,cpuacct/cpu.stat"
    before = {
        "proc/self/cgroup": "3:cpuset:/\n2:cpu,cpuacct:/docker/a\n0::/\n",
        "proc/self/mountinfo": CPUSET + V2.format(top="/") + V1.format(top="/docker/a"),
        file: "nr_periods 0\nnr_throttled 0\nthrottled_time 0\n",
    }
    after = {file: "nr_periods 4\nnr_throttled 3\nthrottled_time 900\n"}
    assert grown(tmp_path, before, after)["cgroups"] == {
        "/docker/a": {"periods": 4, "throttled_periods": 3, "throttled_ns": 900}
    }


@pytest.mark.parametrize(("virtual", "expected"), [(False, 5), (True, None)])
def test_the_smi_count_wraps_and_means_nothing_in_a_guest(tmp_path, virtual, expected):
    msr = f"dev/cpu/{min(os.sched_getaffinity(0))}/msr"
    before, after = ({msr: bytes(0x34) + count.to_bytes(8, "little")} for count in (2**32 - 2, 3))
    assert grown(tmp_path, before, after, virtual)["smi_count"] == expected
