"""Finding each queue's interrupt in the tables of real machines."""

import json
from pathlib import Path

import pytest

from jitterlab.host.tuning import interrupts

TABLES = Path(__file__).with_name("interrupts")
EXPECTED = json.loads((TABLES / "expected.json").read_text())


@pytest.fixture
def real_table(fake, repo):
    def use(name):
        path = repo.parent / "shared" / "samples" / "interrupts" / f"{name}.txt"
        if not path.exists():
            pytest.skip("the sample tables are not beside the repository")
        fake.put("/proc/interrupts", path.read_text())

    return use


def numbered(first, count):
    return {first + queue: queue for queue in range(count)}


@pytest.mark.parametrize(
    ("table", "interface", "device", "queues"),
    [
        ("x86-igb-i211-and-i219", "eth0", None, {130: 0, 131: 1, 132: 0, 133: 1}),
        ("x86-igb-i211-and-i219", "eth1", None, {128: None}),
        ("x86-igb-ixgbe-32cpu", "eth1", None, numbered(101, 8)),
        ("x86-igb-ixgbe-32cpu", "eth5", None, numbered(109, 32)),
        ("x86-mlx5", "eth2", "0000:01:00.0", numbered(30, 4)),
        ("x86-mlx5", "eth3", "0000:01:00.1", numbered(37, 4)),
        ("x86-virtio-1cpu", "eth0", "0000:00:03.0/virtio0", {27: 0, 28: 0}),
        ("x86-kvm-shared-irq", "eth0", None, {11: None}),
        ("x86-kvm-shared-irq", "eth1", None, {11: None}),
        ("x86-vmware-ens33", "ens33", None, {19: None}),
        ("x86-vmware-ens33", "ens3", None, {}),
        ("arm64-ena-gicv3", "eth0", "0000:00:05.0", numbered(58, 8)),
    ],
)
def test_queue_interrupts(fake, real_table, table, interface, device, queues):
    real_table(table)
    fake.add_card(interface, device=device)
    assert interrupts.of_interface(interface) == queues


def test_counts_are_by_cpu_and_named_rows_are_left_out(real_table):
    real_table("x86-kvm-shared-irq")
    assert list(interrupts.table()) == [0, 1, 8, 9, 10, 11, 12, 14, 15, 24, 25]
    assert {n: row.counts for n, row in interrupts.table(1).items()} == {1: {0: 1, 1: 6}}


def test_sysfs_finds_interrupts_that_carry_the_interfaces_old_name(fake):
    fake.set_interrupts({40: "eth0-TxRx-0", 41: "eth0-TxRx-1", 42: "eth0", 50: "enp10-TxRx-0"})
    fake.add_card("enp1", device="0000:02:00.0", msi=[40, 41, 42])
    assert interrupts.of_interface("enp1") == {40: 0, 41: 1}


def test_offline_cpu_has_no_column(fake):
    fake.put("/proc/interrupts", "CPU0 CPU2\n 5: 10 20 GICv2 189 Level eth1")
    assert interrupts.table()[5].counts == {0: 10, 2: 20}


@pytest.mark.parametrize("name", EXPECTED)
def test_names_of_stmmac_i40e_am65_cpsw_and_jetson(fake, name):
    case = EXPECTED[name]
    fake.put("/proc/interrupts", (TABLES / name).read_text())
    for port in (case["interface"], *case.get("siblings", ())):
        fake.add_card(port, device=case["device"], msi=case.get("msi", ()))
    queues = {int(n): None if queue == "any" else queue for n, queue in case["irqs"].items()}
    assert interrupts.of_interface(case["interface"]) == queues


def test_port_with_interrupts_in_its_own_name_takes_no_others(fake):
    fake.set_interrupts({40: "lan0-rx-0", 41: "lan1-rx-0", 42: "0000:02:00.0-rx-0", 43: "lan0.2"})
    for port in ("lan0", "lan1"):
        fake.add_card(port, device="0000:02:00.0", msi=[40, 41, 42])
    assert interrupts.of_interface("lan0") == {40: 0}
