"""The studies' experiment files against the papers."""

from functools import cache
from itertools import product

import pytest

from jitterlab.plan.planner import plan_experiment
from jitterlab.plan.schedule import stages_of

MS, SECOND = 10**6, 10**9
PLACES = ("housekeeping", "isolated")
GUTIERREZ = ("no-rt", "rt-normal", "rt-affinities", "rt-isolation")
YOON = ("none", "M", "C", "MC", "P", "PM", "PC", "PMC", "PMCS")
SIZES = (46, 64, 128, 256, 512, 1024, 1500)

plan = cache(plan_experiment)


def cells(name, **factors):
    found = [cell for cell in plan(name).cells if factors.items() <= cell.factors.items()]
    assert found
    return found


def levels(name, *axes, **factors):
    """Every combination that occurs, without the parameters in a scaled load's label."""
    return {
        tuple(str(cell.factors[axis]).partition("(")[0] for axis in axes)
        for cell in cells(name, **factors)
    }


def jobs(cell):
    return cell.requested["loads"]


@pytest.mark.parametrize("name", ["gutierrez2018", "gutierrez2018-vm"])
def test_gutierrez_round_trips(name):
    loads = ("idle", "stress", "tx-traffic", "rx-traffic", "rx-overload")
    assert levels(name, "profile", "load", mode="ping") == set(product(GUTIERREZ, loads))
    assert levels(name, "profile", mode="cyclictest") == set(product(GUTIERREZ))
    for cell in cells(name, mode="ping"):
        probe, rank = cell.probe, GUTIERREZ.index(cell.factors["profile"])
        assert (probe.transport, probe.size, probe.period, probe.deadline) == ("udp", 500, MS, MS)
        for end in cell.ends.values():
            assert (end.probe.priority, end.probe.socket_priority) == (80, 4)
            assert end.probe.lock_memory
            assert (end.settings["qdisc"], end.settings["nic.vlan"]) == ("mqprio", 2)
            assert end.settings["kernel"] == ("rt" if rank else "stock")
            pinned = "isolated" if rank >= 2 else None
            assert end.probe.cpu == end.settings.get("irq_cpu") == pinned
            assert ("shield" in end.settings) == (rank == 3)


def test_gutierrez_lengths_and_rates():
    assert {cell.count for cell in cells("gutierrez2018", mode="ping")} == {600_000}
    assert {c.duration_ns for c in cells("gutierrez2018", mode="cyclictest")} == {3600 * SECOND}
    streams = {
        (job["name"], job["host"], job["direction"], job["rate"])
        for cell in cells("gutierrez2018")
        for job in jobs(cell)
        if job["tool"] == "iperf3"
    }
    assert streams == {
        ("tx-traffic", "client", "send", 100e6),
        ("rx-traffic", "server", "receive", 100e6),
        ("rx-overload", "server", "receive", 200e6),
    }


@pytest.mark.parametrize("seed", range(5))
def test_gutierrez_switches_kernels_once_and_has_its_vlan_before_any_runner_starts(seed):
    stages = stages_of(plan("gutierrez2018"), seed)
    kernels = [stage.settings["client"]["kernel"] for stage in stages]
    assert kernels in (sorted(kernels), sorted(kernels, reverse=True))
    assert {end["nic.vlan"] for stage in stages for end in stage.settings.values()} == {2}


@pytest.mark.parametrize(("name", "load"), [("yoon2009", "yoon"), ("yoon2009-vm", "yoon-light")])
def test_yoon_s_tunings_are_their_letters(name, load):
    assert levels(name, "profile", "load") == set(
        product([f"yoon-{letters}" for letters in YOON], ["idle", load])
    )
    for cell in cells(name):
        probe, settings = cell.probe, cell.ends["client"].settings
        shielded = (probe.cpu, settings.get("shield"), settings.get("other_irq_cpus"))
        tunings = {
            "P": probe.priority == 99,
            "M": probe.lock_memory,
            "C": shielded == ("isolated", True, "housekeeping"),
            "S": probe.spin == 50_000,
        }
        letters = "".join(letter for letter, applied in tunings.items() if applied)
        assert cell.factors["profile"] == f"yoon-{letters or 'none'}"
        assert (settings["kernel"], any(shielded)) == ("rt", tunings["C"])


@pytest.mark.parametrize("name", ["yoon2009", "yoon2009-vm", "yoon2009-local"])
def test_yoon_s_loop(name):
    for cell in cells(name):
        probe = cell.probe
        assert (probe.mode, probe.transport, probe.devices) == ("cycle", "ethercat", 59)
        assert (probe.period, probe.sleep, probe.readers) == (MS, "relative", 3)
        assert {job["host"] for job in jobs(cell)} <= {"client"}
        assert cell.ends["server"].probe.priority == 80


def test_yoon_s_load_is_safe():
    cell = cells("yoon2009", load="yoon")[0]
    assert cell.duration_ns == 600 * SECOND
    dd, hackbench, ping, du = jobs(cell)
    assert ("count=1000" in dd["args"], dd["scratch_mb"]) == (True, 1000)
    assert "timeout 5 hackbench" in hackbench["args"][2]
    assert hackbench["args"][-1] == "20"
    assert " ".join(ping["args"]) == "ping -q -f -l 65536 -s 10 127.0.0.1"
    assert "du -sx" in du["args"][2]


def test_silva_s_matrix():
    table = set(product(("raw", "udp", "tcp"), map(str, SIZES)))
    for profile, link in product(("stock", "rt", "as-found"), ("direct", "switched")):
        assert levels("silva2010", "transport", "size", profile=profile, link=link) == table
    assert {(cell.count, cell.probe.period) for cell in cells("silva2010")} == {(10_000, 0)}
    assert levels("silva2010-local", "transport", "size") == table


@pytest.mark.parametrize(
    ("name", "periods"), [("onarheim2024", ["1ms", "10ms", "1s"]), ("onarheim2024-vm", ["10ms"])]
)
def test_onarheim_places_and_loads_only_the_server(name, periods):
    axes = ("transport", "server.settings.irq_cpu", "server.cpu", "period", "server.load")
    loads = ("idle", "h1", "h2", "h3", "h4")
    assert levels(name, *axes) == set(product(("udp", "tcp"), PLACES, PLACES, periods, loads))
    for cell in cells(name):
        server = cell.ends["server"]
        assert server.settings["irq_cpu"] == cell.factors["server.settings.irq_cpu"]
        assert (server.probe.cpu, server.probe.priority) == (cell.factors["server.cpu"], 80)
        assert server.settings["sysctl.kernel.timer_migration"] == 0
        assert server.settings["cmdline.nohz_full"] == "isolated"
        assert server.settings["kernel"] == "rt"
        assert not {"qdisc", "irq_priority"} & server.settings.keys()
        assert (cell.probe.cpu, cell.ends["client"].loads) == ("isolated", ())
    assert len(stages_of(plan(name), 0)) == 1


def test_onarheim_s_sweep_and_baseline():
    sweep = cells("onarheim2024-stressors")
    stressors = {job["stressor"] for cell in sweep for job in jobs(cell)}
    assert (len(stressors), len(sweep)) == (242, 484)
    assert {"memthrash", "tlb-shootdown", "null"} <= stressors
    assert {(c.probe.period, c.duration_ns) for c in sweep} == {(10 * MS, 60 * SECOND)}
    assert {job["host"] for cell in sweep for job in jobs(cell)} == {"server"}
    assert {
        (c.probe.cpu, c.ends["client"].settings["sysctl.kernel.timer_migration"], c.count)
        for c in cells("onarheim2024-cyclictest", load="h4")
    } == set(product(PLACES, (0, 1), [100_000]))


def test_onarheim_s_gpio_and_pcie_rows():
    periods, loads, waits = ("1ms", "10ms", "1s"), ("idle", "h1", "h2", "h3", "h4"), ("off", "5us")
    axes = ("server.poll", "server.cpu", "period", "server.load")
    for profile in ("onarheim-kernel", "onarheim-no-thread"):
        found = levels("onarheim2024-gpio", *axes, **{"server.profile": profile})
        assert found == set(product(waits, PLACES, periods, loads))
    assert {(c.probe.poll, c.ends["client"].loads) for c in cells("onarheim2024-gpio")} == {
        (None, ())
    }
    axes = ("poll", "settings.irq_cpu", "cpu", "period", "load")
    assert levels("onarheim2024-pcie", *axes) == set(product(waits, PLACES, PLACES, periods, loads))
    assert {tuple(cell.ends) for cell in cells("onarheim2024-pcie")} == {("client",)}


@pytest.mark.parametrize(("device", "host"), [("gpio", "server"), ("pcie", "client")])
def test_onarheim_s_sweeps_share_their_stressors(device, host):
    def stressors(name):
        return {(job["stressor"], job["host"]) for cell in cells(name) for job in jobs(cell)}

    expected = {(stressor, host) for stressor, _ in stressors("onarheim2024-stressors")}
    assert stressors(f"onarheim2024-{device}-stressors") == expected


@pytest.mark.parametrize("study", ["gutierrez2018", "yoon2009", "silva2010"])
def test_a_local_variant_tunes_only_its_processes(study):
    for cell in cells(f"{study}-local"):
        for end in cell.ends.values():
            assert (end.settings, end.probe.cpu_dma_latency, end.probe.wait) == ({}, None, None)
            assert not any(load.heavy or load.risky for load in end.loads)


def test_a_shortened_experiment_has_no_label_of_its_old_length():
    shortened = plan_experiment("gutierrez2018", "2s").cells
    assert len(shortened) == 24
    assert {(c.duration_ns, c.count, "duration" in c.factors) for c in shortened} == {
        (2 * SECOND, None, False)
    }
