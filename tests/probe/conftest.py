import subprocess
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest

pytest.register_assert_rewrite("support.probe")

from support.probe import CLIENT_MAC, SERVER_MAC, Echo, Process, build, ip, wait_for  # noqa: E402


@pytest.fixture(scope="session")
def sanitized_probe(repo, tmp_path_factory):
    return build(repo, tmp_path_factory, "sanitize", "SANITIZE=1")


@pytest.fixture(params=["probe", "sanitized_probe"])
def binary(request):
    """Each test runs twice, the second time under ASan and UBSan."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def start(binary, tmp_path):
    """start("ping --count 3") gives a Process. Ping and cycle write a file, checked at the end.

    So does a responder with `log=True`.
    """
    processes = []

    def start(flags, prefix=(), log=False):
        command = [*prefix, binary, *flags.split()]
        output = None
        if flags.startswith("respond"):
            command += [] if "--duration" in flags else ["--duration", "2m"]
        if log or not (flags.startswith("respond") or "--output" in flags):
            output = tmp_path / f"samples-{len(processes)}"
            command += ["--output", output]
        processes.append(Process(command, output))
        return processes[-1]

    yield start
    for process in processes:
        with process.popen:
            process.popen.kill()


@pytest.fixture(scope="session")
def pretending(tmp_path_factory):
    """pretending(ETF="0") is a command prefix that plays what pretend.c describes."""
    library = tmp_path_factory.mktemp("pretend") / "pretend.so"
    source = Path(__file__).with_name("pretend.c")
    flags = ["-D_GNU_SOURCE", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "-o", library, source, "-ldl"], check=True)
    prefix = ["env", f"LD_PRELOAD={library}", "ASAN_OPTIONS=verify_asan_link_order=0"]
    return lambda **parts: [*prefix, *(f"PRETEND_{name}={text}" for name, text in parts.items())]


@pytest.fixture
def echo():
    servers = []

    def echo(*arguments, **keywords):
        servers.append(Echo(*arguments, **keywords))
        return servers[-1]

    yield echo
    for server in servers:
        server.close()


@pytest.fixture
def link():
    """The command prefixes that enter the two namespaces."""
    names = [f"probe-test-{uuid.uuid4().hex[:8]}" for _ in range(2)]
    client, server = (["nsenter", f"--net=/run/netns/{name}"] for name in names)
    try:
        ip([], *(f"netns add {name}" for name in names))
        ip(client, f"link add eth0 type veth peer name eth0 netns {names[1]}")
        for host, prefix, mac in ((1, client, CLIENT_MAC), (2, server, SERVER_MAC)):
            ip(
                prefix,
                f"link set eth0 address {mac} up",
                f"address add 192.0.2.{host}/24 dev eth0",
                f"address add fe80::{host}/64 dev eth0 nodad",
                f"address add 2001:db8::{host}/64 dev eth0 nodad",
            )
        for prefix in (client, server):
            show = [*prefix, "ip", "link", "show", "eth0"]
            wait_for(lambda show=show: b"state UP" in subprocess.check_output(show))
        yield SimpleNamespace(client=client, server=server)
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)
