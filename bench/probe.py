"""The probe's own cost, beside a bare loop, sockperf, irtt and cyclictest. It needs root."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import json
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from _targets import counted, status, timed
from jitterlab.store.probefile import open_probe_file

ROOT = Path(__file__).resolve().parents[1]
SERVER, SERVER_MAC = "192.0.2.2", "02:00:00:00:00:02"
SIZE = 500
WARMUP, COUNT = 100, 500  # slots of 1 ms
SOCKPERF_WARMUP = 400  # what sockperf discards of its shortest run, a second
PRIORITY = 80
LIFETIME_S = 30  # of a server that this script fails to stop

Figures = dict[str, float]


def percentiles(values_ns: Sequence[float]) -> Figures:
    median, p99 = np.percentile(values_ns, [50, 99]) / 1000
    return {"median": median, "p99": p99}


def run(command: str) -> str:
    done = subprocess.run(command.split(), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"`{command}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout


class Bench:
    """Two namespaces on a veth pair, a CPU for each, and one run of each contender."""

    def __init__(self, folder: Path, client: str, server: str) -> None:
        self.folder, self.client, self.server = folder, client, server
        self.server_cpu, self.client_cpu = sorted(os.sched_getaffinity(0))[-2:]
        self.ports = itertools.count(20000)
        self.samples = folder / "samples"
        self.binary = folder / "jitterprobe"
        run(f"make -C {ROOT}/responder BUILD={folder} XDP=1")
        run(f"cc -O2 -o {folder}/bare {ROOT}/bench/bare.c")

    @contextlib.contextmanager
    def serving(
        self, command: str, check: str, sign: str, lifetime_s: int = LIFETIME_S
    ) -> Iterator[None]:
        """Runs a server, which is ready once `sign` shows in the output of `check`."""
        words = f"{self.server} timeout {lifetime_s} {command}".split()
        with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
            try:
                while sign not in run(f"{self.server} {check}"):
                    if process.poll() is not None:
                        sys.exit(f"`{command}` ended before it was ready")
                    time.sleep(0.005)
                yield
            finally:
                process.terminate()

    def serving_ip(
        self, command: str, port: int, lifetime_s: int = LIFETIME_S
    ) -> contextlib.AbstractContextManager[None]:
        return self.serving(command, "ss -lntu", f":{port} ", lifetime_s)

    def pinned(self, command: str, port: int, client: str) -> str:
        with self.serving_ip(f"taskset -c {self.server_cpu} {command}", port):
            return run(f"{self.client} taskset -c {self.client_cpu} {client}")

    def bare(self, wait: str) -> Figures:
        port = next(self.ports)
        rest = f"{wait} {SERVER} {port} {SIZE} 1000000 {WARMUP + COUNT}"
        bare = self.folder / "bare"
        times = self.pinned(f"{bare} respond {rest}", port, f"{bare} ping {rest}")
        return percentiles([int(line) for line in times.split()][WARMUP:])

    def sockperf(self, transport: str) -> Figures:
        port = next(self.ports)
        both = f"-i {SERVER} -p {port} --nonblocked {'--tcp' * (transport == 'tcp')}"
        client = f"sockperf ping-pong {both} -m {SIZE} --mps 1000 -t 1 --full-rtt"
        report = self.pinned(f"sockperf server {both}", port, client)
        found = dict(re.findall(r"percentile ([\d.]+) = +([\d.]+)", report))
        if not found:
            sys.exit(f"sockperf measured nothing. Is the machine busy?\n{report}")
        return {"median": float(found["50.000"]), "p99": float(found["99.000"])}

    def irtt(self) -> Figures:
        port = next(self.ports)
        client = f"irtt client -i 1ms -d {WARMUP + COUNT}ms -l {SIZE} -Q -o - {SERVER}:{port}"
        report = self.pinned(f"irtt server -b {SERVER}:{port} -i 0", port, client)
        delays = [trip["delay"] for trip in json.loads(report)["round_trips"][WARMUP:]]
        return percentiles([delay["rtt"] for delay in delays if "rtt" in delay])

    def iputils(self) -> Figures:
        """With -U it times what a program sees. Otherwise the kernel's stamp ends its trip."""
        flags = f"-n -U -i 0.001 -s {SIZE} -c {WARMUP + COUNT} {SERVER}"
        lines = run(f"{self.client} taskset -c {self.client_cpu} ping {flags}")
        return percentiles([1e6 * float(ms) for ms in re.findall(r"time=(\S+)", lines)][WARMUP:])

    def icmp(self) -> Figures:
        schedule = f"--size {SIZE} --warmup {WARMUP}ms --count {COUNT}"
        return self.measure(
            self.client, f"ping --transport icmp --peer {SERVER} {schedule}", "rtt_ns"
        )

    def cyclictest(self) -> Figures:
        # Without --default-system it would also keep every CPU out of its idle states.
        lines = run(
            f"cyclictest --default-system -m -p {PRIORITY} -t 1 -a {self.client_cpu} -i 1000 "
            f"--mainaffinity {self.server_cpu} -l {WARMUP + COUNT} --nsecs --verbose"
        )
        times = re.findall(r"^ *0: *\d+: *(\d+)$", lines, re.MULTILINE)
        return percentiles([int(ns) for ns in times][WARMUP:])

    def measure(self, prefix: str, flags: str, column: str) -> Figures:
        output = f"--cpu {self.client_cpu} --output {self.samples} --json"
        summary = json.loads(run(f"{prefix} {self.binary} {flags} {output}"))
        tables = open_probe_file(self.samples).tables()
        values = [ns for table in tables for ns in table[column].drop_null().to_pylist()]
        return {**percentiles(values), "skipped": 100 * summary["skipped"] / summary["scheduled"]}

    def cycle(self, flags: str = "") -> Figures:
        schedule = f"--warmup {WARMUP}ms --count {COUNT} --lock-memory --priority {PRIORITY}"
        return self.measure("", f"cycle {schedule} {flags}", "wakeup_ns")

    def ping(self, transport: str, wait: str, both: str = "", client: str = "") -> Figures:
        both += f" --transport {transport} --wait {wait}"
        respond = f"{self.binary} respond {both} --cpu {self.server_cpu}"
        if "--timestamps" in both:
            respond += f" --output {self.folder}/log"
        if transport in ("udp", "tcp"):
            port = next(self.ports)
            link = f"--peer {SERVER} --port {port}"
            server = self.serving_ip(f"{respond} --bind {SERVER} --port {port}", port)
        else:
            link = f"--peer {SERVER_MAC} --interface eth0"
            signs = {"raw": ("cat /proc/net/packet", "88b5"), "xdp": ("ip link", "prog/xdp")}
            server = self.serving(f"{respond} --interface eth0", *signs[transport])
        schedule = f"--size {SIZE} --warmup {WARMUP}ms --duration {COUNT}ms {client}"
        with server:
            return self.measure(self.client, f"ping {link} {both} {schedule}", "rtt_ns")

    def peak_memory_kib(self, count: int) -> int:
        """Both ends share a CPU, which is the quickest way to many samples."""
        port = next(self.ports)
        both = f"--port {port} --cpu {self.client_cpu}"
        ping = f"ping --peer {SERVER} {both} --period 0 --count {count} --output {self.samples}"
        words = f"{self.client} {self.binary} {ping}".split()
        peak = 0
        with (
            self.serving_ip(f"{self.binary} respond --bind {SERVER} {both}", port, 1800),
            subprocess.Popen(words, stdout=subprocess.DEVNULL) as process,
        ):
            # Not wait4's figure, which starts from the size of this script.
            while process.poll() is None:
                shown = Path(f"/proc/{process.pid}/status").read_text()
                if found := re.search(r"VmHWM:\s*(\d+)", shown):
                    peak = int(found[1])
                time.sleep(0.1)
        if process.returncode:
            sys.exit(f"`{ping}` failed")
        return peak


@contextlib.contextmanager
def namespaces() -> Iterator[list[str]]:
    """The command prefixes that enter the client's and the server's."""
    names = [f"jitterlab-bench-{os.getpid()}-{end}" for end in ("client", "server")]
    with contextlib.ExitStack() as stack:
        for name in names:
            run(f"ip netns add {name}")
            stack.callback(run, f"ip netns delete {name}")
        run(f"ip -n {names[0]} link add eth0 type veth peer name eth0 netns {names[1]}")
        for host, name in enumerate(names, 1):
            run(f"ip -n {name} link set eth0 address 02:00:00:00:00:0{host} up")
            run(f"ip -n {name} address add 192.0.2.{host}/24 dev eth0")
        yield [f"nsenter --net=/run/netns/{name}" for name in names]


@dataclass(frozen=True)
class Row:
    """One figure of a contender, over that of another if there is one."""

    figure: str
    ours: str
    theirs: str | None = None
    target: float | None = None


@dataclass(frozen=True)
class Group:
    contenders: Mapping[str, Callable[[], Figures]]
    rows: list[Row]


def groups(bench: Bench) -> dict[str, Group]:
    found = {}
    for wait in ("block", "spin"):
        found[f"floor-{wait}"] = Group(
            {"probe": partial(bench.ping, "udp", wait), "bare loop": partial(bench.bare, wait)},
            [Row("median", "probe", "bare loop", 1.03)],
        )
    for transport in ("udp", "tcp"):
        probe = partial(bench.ping, transport, "spin", client=f"--warmup {SOCKPERF_WARMUP}ms")
        found[f"sockperf-{transport}"] = Group(
            {"probe": probe, "sockperf": partial(bench.sockperf, transport)},
            [Row(figure, "probe", "sockperf", 1.0) for figure in ("median", "p99")],
        )
    found["icmp"] = Group(
        {"probe": bench.icmp, "ping": bench.iputils}, [Row("median", "probe", "ping")]
    )
    spinning = partial(bench.cycle, "--spin 50us")
    found["cycle"] = Group(
        {"cycle": bench.cycle, "cyclictest": bench.cyclictest, "cycle --spin 50us": spinning},
        [
            Row("median", "cycle", "cyclictest", 1.05),
            Row("median", "cycle --spin 50us", "cyclictest", 0.1),
        ],
    )
    # Only the client is real-time, so that one CPU always remains for the rest of the machine.
    fast = partial(bench.ping, "udp", "spin", client=f"--period 100us --priority {PRIORITY}")
    found["10khz"] = Group({"probe": fast}, [Row("skipped", "probe", target=0.5)])
    for wait in ("block", "spin"):
        paths = {name: partial(bench.ping, name, wait) for name in ("raw", "xdp", "udp")}
        paths["udp with stamps"] = partial(bench.ping, "udp", wait, "--timestamps software")
        rows = [Row("median", name, "udp") for name in paths if name != "udp"]
        found[f"paths-{wait}"] = Group(paths, [*rows, Row("median", "xdp", "raw")])
    # It has no target, and Debian's package starts a public server, so `make` does not install it.
    if shutil.which("irtt"):
        found["irtt"] = Group(
            {"probe": partial(bench.ping, "udp", "block"), "irtt": bench.irtt},
            [Row("median", "probe", "irtt")],
        )
    return found


def compare(group: Group, pairs: int) -> list[str]:
    """Each round runs every contender, in the reverse order of the round before."""
    order = list(group.contenders)
    rounds = []
    for _ in range(pairs):
        rounds.append({name: group.contenders[name]() for name in order})
        order.reverse()
    words = []
    for row in group.rows:
        ours = [figures[row.ours][row.figure] for figures in rounds]
        values, label = ours, f"{row.ours}, % {row.figure}"
        if row.theirs:
            theirs = [figures[row.theirs][row.figure] for figures in rounds]
            values = [a / b for a, b in zip(ours, theirs, strict=True)]
            times = f"{statistics.median(ours):.2f} / {statistics.median(theirs):.2f} us"
            label = f"{row.figure}, {row.ours} / {row.theirs} ({times})"
        words.append(timed(label, values, row.target))
    return words


def memory(bench: Bench) -> list[str]:
    few, many = bench.peak_memory_kib(1_000_000), bench.peak_memory_kib(10_000_000)
    label = f"peak resident, 10 million samples / 1 million ({many} / {few} KiB)"
    return [counted(label, many / few, 1.1)]


def steps(bench: Bench) -> list[str]:
    """What lies between the two timestamps of a blocking round trip."""
    run(f"cc -O2 -o {bench.folder}/steps {ROOT}/bench/steps.c")
    port = next(bench.ports)
    schedule = f"--size {SIZE} --period 200ms --count 30 --output {bench.samples}"
    loop = f"block {SERVER} {port} {SIZE} 200000000 30"
    clients = (
        f"{bench.binary} ping --peer {SERVER} --port {port} {schedule}",
        f"{bench.folder}/bare ping {loop}",
    )
    with bench.serving_ip(f"{bench.folder}/bare respond {loop}", port):
        printed = [run(f"{bench.client} {bench.folder}/steps {client}") for client in clients]
    ours, bare = (np.median(np.loadtxt(text.splitlines()), axis=0) for text in printed)
    return [
        counted(f"{name}, probe / bare loop ({a:.0f} / {b:.0f})", a / b, target)
        for name, a, b, target in zip(
            ("instructions", "system calls"), ours, bare, (1.5, 1.0), strict=True
        )
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="as the output names them; by default all")
    parser.add_argument("--pairs", type=int, default=20)
    arguments = parser.parse_args()
    if arguments.pairs < 6:
        parser.error("a 95% interval takes at least 6 --pairs")
    if os.geteuid() or len(os.sched_getaffinity(0)) < 2:
        parser.error("it needs root and two CPUs")
    if missing := [tool for tool in ("sockperf", "cyclictest") if not shutil.which(tool)]:
        parser.error(f"{', '.join(missing)} not found: `make bench` installs the peers")
    words = []
    with tempfile.TemporaryDirectory() as folder, namespaces() as (client, server):
        bench = Bench(Path(folder), client, server)
        parts = {
            name: partial(compare, group, arguments.pairs) for name, group in groups(bench).items()
        }
        parts["memory"] = partial(memory, bench)
        if platform.machine() == "x86_64":
            parts["steps"] = partial(steps, bench)
        if unknown := set(arguments.parts) - set(parts):
            parser.error(f"no part is named {min(unknown)}; there are {', '.join(parts)}")
        for name in arguments.parts or parts:
            print(name, flush=True)
            words += parts[name]()
    return status(words)


if __name__ == "__main__":
    sys.exit(main())
