import pytest
from hypothesis import HealthCheck, given, settings, strategies

from jitterlab.errors import InputError
from jitterlab.host.tuning import cpus
from support.fakehost import CPU


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(strategies.sets(strategies.integers(0, 200)))
def test_lists_and_masks_read_back(numbers):
    assert cpus.parse_list(cpus.format_list(numbers)) == sorted(numbers)
    assert cpus.parse_mask(cpus.format_mask(numbers)) == sorted(numbers)


def test_mask_has_a_comma_every_32_bits():
    assert cpus.format_mask([0, 1, 32]) == "00000001,00000003"


@pytest.mark.parametrize(
    ("count", "cores", "level2", "little", "isolated"),
    [
        pytest.param(2, [], [], [], [1], id="two cores"),
        pytest.param(4, [], ["0-3"], [], [3], id="one L2 for all"),
        pytest.param(8, ["0,4", "1,5", "2,6", "3,7"], [], [], [3, 7], id="SMT"),
        pytest.param(2, ["0-1"], ["0-1"], [], [1], id="one core, two threads"),
        pytest.param(3, ["0,2"], [], [], [1], id="last CPU is the first one's sibling"),
        pytest.param(8, [], ["0-3", "4-7"], [], [4, 5, 6, 7], id="two clusters"),
        pytest.param(6, [], [], [3, 4, 5], [2], id="slow cores last"),
    ],
)
def test_topology_decides(fake, count, cores, level2, little, isolated):
    fake.put(f"{CPU}/online", f"0-{count - 1}")
    for cpu in range(count):
        own = [next((g for g in gs if cpu in cpus.parse_list(g)), cpu) for gs in (cores, level2)]
        fake.put(f"{CPU}/cpu{cpu}/topology/thread_siblings_list", own[0])
        fake.put(f"{CPU}/cpu{cpu}/cpu_capacity", 400 if cpu in little else 1024)
        for level, shared in ((2, own[1]), (3, f"0-{count - 1}")):
            fake.put(f"{CPU}/cpu{cpu}/cache/index{level}/level", level)
            fake.put(f"{CPU}/cpu{cpu}/cache/index{level}/shared_cpu_list", shared)
    layout = cpus.layout()
    assert layout.isolated == isolated
    assert sorted(layout.isolated + layout.housekeeping) == list(range(count))


def test_hybrid_intel_isolates_a_performance_core(fake):
    """Two P-cores with two threads each, then four E-cores on one L2. No CPU has a capacity."""
    fake.put(f"{CPU}/online", "0-7")
    fake.put("/sys/devices/cpu_core/cpus", "0-3")
    fake.put("/sys/devices/cpu_atom/cpus", "4-7")
    for cpu, level2 in enumerate(["0-1"] * 2 + ["2-3"] * 2 + ["4-7"] * 4):
        fake.put(f"{CPU}/cpu{cpu}/topology/thread_siblings_list", level2 if cpu < 4 else cpu)
        fake.put(f"{CPU}/cpu{cpu}/cache/index2/level", 2)
        fake.put(f"{CPU}/cpu{cpu}/cache/index2/shared_cpu_list", level2)
    assert cpus.layout().isolated == [2, 3]
    fake.put("/sys/devices/cpu_core/cpus", "0-1")  # The only P-core keeps the kernel's time.
    assert cpus.layout().isolated == [4, 5, 6, 7]


def test_container_has_only_its_own_cpus(fake):
    fake.put("/sys/fs/cgroup/cpuset.cpus.effective", "1-2")
    assert cpus.layout() == ([1, 2], [2], [1])


@pytest.mark.parametrize(
    ("isolated", "housekeeping", "split"),
    [(0, None, ([0], [1, 2, 3])), (None, [0, 1], ([2, 3], [0, 1])), ("3", "0", ([3], [0]))],
)
def test_inventory_overrides_topology(isolated, housekeeping, split):
    assert cpus.layout(isolated, housekeeping)[1:] == split


@pytest.mark.parametrize(
    ("isolated", "housekeeping", "message"),
    [
        ("3-4", None, "isolated_cpus: CPU 4 does not exist"),
        ("0-3", None, "leaves no housekeeping CPU"),
        (None, "0-3", "leaves no CPU to isolate"),
        ("2-3", "0-2", "CPU 2 is in isolated_cpus and housekeeping_cpus"),
        ("last", None, "isolated_cpus: 'last' is not a list of CPUs"),
        ([], None, "names no CPU"),
    ],
)
def test_impossible_split_is_refused(isolated, housekeeping, message):
    with pytest.raises(InputError, match=message):
        cpus.layout(isolated, housekeeping)
