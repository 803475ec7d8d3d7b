"""What the inventory tells each host, and that the examples are sound. None is ever run."""

import ipaddress
from types import SimpleNamespace

import pytest

from jitterlab.control.provision import TuningAction, check_section
from jitterlab.errors import InputError
from jitterlab.plan.benches import link_context, read_benches
from jitterlab.yamlfile import read_mapping

DOCUMENTATION = [ipaddress.ip_network(net) for net in ("192.0.2.0/24", "198.51.100.0/24")]


@pytest.mark.parametrize("name", ["example", "example-raspberry-pi"])
def test_example_is_valid_and_has_only_documentation_addresses(repo, name):
    inventory = read_mapping(repo / "inventory" / name / "hosts.yml")["all"]
    (bench,) = read_benches(inventory["vars"]["benches"]).values()
    assert set(bench.hosts.values()) == inventory["hosts"].keys()
    addresses = [end.address for end in bench.endpoints.values()]
    addresses += [host["ansible_host"] for host in inventory["hosts"].values()]
    for address in addresses:
        assert any(ipaddress.ip_address(address) in network for network in DOCUMENTATION)


def test_client_and_server_are_each_others_peer():
    ends = {"client": {"host": "a"}, "server": {}, "traffic": {"host": "c"}}
    bench = {
        role: {**end, "address": f"192.0.2.{n}"} for n, (role, end) in enumerate(ends.items(), 1)
    }
    benches = read_benches({"one": bench})
    assert link_context(benches, "a")["peer_address"] == "192.0.2.2"
    assert link_context(benches, "c")["peer_address"] is None
    assert link_context(benches, "elsewhere") == {}


def test_role_takes_only_its_own_settings():
    with pytest.raises(InputError, match="shield is not a setting of the irq role"):
        check_section({"irq_cpu": 1, "shield": True}, "irq")


def test_local_connection_is_refused_without_asking_the_host():
    action = SimpleNamespace(_connection=SimpleNamespace(transport="local"))
    request = {"settings": {"probe.cpu": 1}, "context": {"allow_controller_tuning": False}}
    TuningAction.refuse_the_controller(action, request)
    with pytest.raises(InputError, match="the controller's own kernel"):
        TuningAction.refuse_the_controller(action, request | {"settings": {"shield": True}})
