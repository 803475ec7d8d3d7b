"""What wakes the boot unit, in a network namespace of the test's own."""

import subprocess
import sys

import pytest

SCRIPT = """
import select, subprocess, sys
from jitterlab.host.tuning import netlink
ours, other = sys.argv[1:]
subprocess.run("ip link add eth1 type veth peer eth2".split(), check=True)
listener = netlink.subscribe("eth1", ours)
for command in (
    f"address add {ours} dev eth1", f"address add {other} dev eth1",
    f"address del {other} dev eth1", "link set eth2 mtu 1400",
    f"address del {ours} dev eth1", "link set eth1 mtu 1400",
):
    subprocess.run(["ip", *command.split()], check=True)
    if select.select([listener], [], [], 0)[0]:
        next(netlink.changes(listener))
        print(command)
"""


@pytest.mark.lab
@pytest.mark.parametrize(
    ("ours", "other"), [("192.0.2.1/24", "198.51.100.1/24"), ("2001:db8::1/64", "2001:db8::2/64")]
)
def test_only_its_link_and_the_loss_of_its_address_wake_it(ours, other):
    command = ["unshare", "--net", sys.executable, "-c", SCRIPT, ours, other]
    woke = subprocess.check_output(command, text=True).splitlines()
    assert woke == [f"address del {ours} dev eth1", "link set eth1 mtu 1400"]
