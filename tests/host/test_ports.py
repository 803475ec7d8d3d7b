"""The trial of a bench's ports, through real namespaces and a real nftables firewall."""

import json
import secrets
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import jitterlab
from jitterlab.common.messages import ports
from jitterlab.host import firewall
from support.fakehost import FakeHost

PORTS = [{"protocol": "tcp", "number": 7470}, {"protocol": "udp", "number": 7471}]
DENY = """table inet wall { chain in {
    type filter hook input priority 0; policy drop;
    ct state established,related accept; meta l4proto ipv6-icmp accept; %s
}; }"""
PRELUDE = """
import json, pathlib, sys
from jitterlab.host import firewall
from jitterlab.host.api import Host
from jitterlab.host.runner import ports
state, bundle, context, args = json.loads(sys.argv[1])
host = Host("h", pathlib.Path(state), pathlib.Path(state), pathlib.Path(bundle), False, False)
"""


class End:
    def __init__(self, state):
        self.name, self.state, self.address = f"jl{secrets.token_hex(4)}", state, None
        subprocess.run(["ip", "netns", "add", self.name], check=True)

    def run(self, *argv, stdin=None):
        command = ["ip", "netns", "exec", self.name, *argv]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
        assert not done.returncode, done.stderr
        return done.stdout

    def python(self, expression, *args):
        context = {"interface": "eth1", "address": self.address}
        given = json.dumps(
            [str(self.state), str(Path(jitterlab.__path__[0]).parent), context, args]
        )
        code = f"{PRELUDE}print(json.dumps({expression}))"
        return json.loads(self.run(sys.executable, "-c", code, given))

    def is_as_found(self):
        (link,) = json.loads(self.run("ip", "-j", "address", "show", "eth1"))
        return not link["addr_info"] and "UP" not in link["flags"] and not self.run("ss", "-Hlntu")


@pytest.fixture
def ends(tmp_path):
    client, server = End(tmp_path), End(tmp_path)
    client.run("ip", "link", "add", "eth1", "type", "veth", "peer", "eth1", "netns", server.name)
    client.address, server.address = "192.0.2.1", "192.0.2.2"
    yield client, server
    server.python("ports.dismiss(host.state)")
    for end in (client, server):
        subprocess.run(["ip", "netns", "delete", end.name], check=True)


def listen(server):
    asked = "ports.listen(host, context, True, args) or firewall.find('eth1', context['address'])"
    return server.python(asked, *PORTS)


def call(client, server, patience_s=3):
    calls = [{**port, "address": server.address} for port in PORTS]
    return client.python(f"ports.call(context, True, args, {patience_s})", *calls)


@pytest.mark.lab
@pytest.mark.parametrize(
    ("addresses", "rule", "blocked"),
    [
        (("192.0.2.1", "192.0.2.2"), "tcp dport 7470 accept", ["UDP 7471"]),
        (
            ("2001:db8::1", "2001:db8::2"),
            "reject with icmpx admin-prohibited",
            ["TCP 7470", "UDP 7471"],
        ),
    ],
)
def test_the_named_commands_open_the_blocked_ports(ends, addresses, rule, blocked):
    client, server = ends
    client.address, server.address = addresses
    server.run("nft", "-f", "-", stdin=DENY % f"{rule};")
    found = listen(server)
    closed = call(client, server, patience_s=8)
    assert [(ports.name(port), port["fate"]) for port in closed] == [
        (n, "blocked") for n in blocked
    ]
    for port in closed:
        (command,) = ports.commands(found, port, client.address)
        server.run(*shlex.split(command)[1:])
    listen(server)
    assert call(client, server, patience_s=8) == []
    server.python("ports.dismiss(host.state)")
    assert client.is_as_found()
    assert server.is_as_found()


@pytest.mark.lab
def test_dead_cable_is_not_put_down_to_a_firewall(ends):
    assert {port["fate"] for port in call(*ends, patience_s=1)} == {"no host"}


@pytest.mark.lab
def test_borrowed_address_outlives_a_network_manager(ends):
    client, server = ends
    listen(server)
    server.run("ip", "address", "flush", "eth1")
    assert call(client, server, patience_s=20) == []


def test_ufw_and_firewalld_are_opened_by_their_own_tools(tmp_path, monkeypatch):
    fake = FakeHost(tmp_path, monkeypatch)

    def advice():
        found = firewall.find("eth1", "192.0.2.2")
        return found and ports.commands(found, PORTS[1], "192.0.2.1")

    fake.put("/etc/ufw/ufw.conf", "# ENABLED=yes starts it\nENABLED=no")
    assert advice() is None
    fake.put("/proc/net/ip_tables_names", "nat\nfilter")
    assert advice() == ["sudo iptables -I INPUT -s 192.0.2.1 -p udp --dport 7471 -j ACCEPT"]
    fake.put("/proc/600/comm", "firewalld")
    fake.put("/etc/firewalld/zones/lab.xml", '<zone>\n  <interface name="eth1"/>\n</zone>')
    assert advice() == [
        "sudo firewall-cmd --zone=lab --add-port=7471/udp",
        "sudo firewall-cmd --permanent --zone=lab --add-port=7471/udp",
    ]
    fake.put("/etc/ufw/ufw.conf", "ENABLED=yes")
    assert advice() == ["sudo ufw allow from 192.0.2.1 to any port 7471 proto udp"]
