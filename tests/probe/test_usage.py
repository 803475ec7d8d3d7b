import re
import shutil
import subprocess

import pytest

import jitterlab

PING = "ping --peer 127.0.0.1 --count 1"


def run(binary, flags):
    return subprocess.run([binary, *flags.split()], capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("pong", "unknown mode 'pong'"),
        ("cycle", "either --count or --duration"),
        ("cycle --count 1 --duration 1s", "either --count or --duration"),
        ("cycle --count 0", "--count '0': expected a whole number from 1"),
        ("cycle --count 1e6", "--count '1e6'"),
        ("cycle --count 18446744073709551617", "whole number"),
        ("cycle --count", "--count needs a value"),
        ("cycle --count 1 --period 1000", "with its unit"),
        ("cycle --count 1 --period 0", "from 1us to 1h"),
        ("cycle --count 1 --perod 1ms", "Did you mean --period?"),
        ("cycle --count 1 --period 1 ms", "with its unit"),
        ("cycle --count 1 --priority 100", "from 0 to 99"),
        ("cycle --count 1 --sleep never", "expected absolute|relative"),
        ("cycle --count 1 --size 64", "--size does not apply to cycle"),
        ("cycle --count 1 --json=yes", "takes no value"),
        ("cycle --count 1 --ready-fd 99", "not an open descriptor"),
        ("cycle --count 1 --transport udp", "only --transport is ethercat"),
        ("cycle --count 1 --interface eth0", "need --transport ethercat"),
        ("cycle --count 1 --readers 1", "need --transport ethercat"),
        ("cycle --count 1 --transport ethercat", "cycle needs --peer"),
        ("cycle --count 1 --transport ethercat --peer x", "ethercat needs --interface"),
        ("cycle --count 1 --transport ethercat --devices 92", "from 1 to 91"),
        (f"{PING} --transport ethercat", "not for ping"),
        ("ping 127.0.0.1", "unexpected argument '127.0.0.1'"),
        ("ping --count 1", "needs --peer"),
        ("ping --count 1 --peer localhost", "numeric IP address"),
        ("ping --count 1 --peer fe80::1", "needs its interface"),
        (f"{PING} --size 31", "from 32 to 65507"),
        (f"{PING} --port 65536", "from 1 to 65535"),
        (f"{PING} --bind ::1", "both be IPv4 or both be IPv6"),
        (f"{PING} --work 1ms", "shorter than --period"),
        (f"{PING} --period 1us --timeout 1m", "shorten it"),
        (f"{PING} --transport raw", "needs --interface"),
        (f"{PING} --transport raw --interface lo", "needs a MAC address"),
        (f"{PING} --transport xdp", "make XDP=1"),
        (f"{PING} --xdp-queue 1", "need --transport xdp"),
        (f"{PING} --timestamps hardware", "needs --interface"),
        (f"{PING} --txtime 1ms --transport tcp", "--txtime needs --transport udp or raw"),
        (f"{PING} --txtime 1ms --period 0", "needs a --period above 0"),
        (f"{PING} --txtime 2s", "shorter than --timeout"),
        ("respond --transport raw --interface lo --busy-poll 1us", "--busy-poll needs"),
        ("respond --transport ethercat --interface lo --timestamps software", "udp, tcp or raw"),
        ("respond --transport ethercat --interface lo", "no log of EtherCAT frames"),
    ],
)
def test_bad_usage_is_refused_before_the_output_is_touched(binary, tmp_path, flags, message):
    old = tmp_path / "old"
    old.write_text("precious")
    mode, _, rest = flags.partition(" ")
    result = run(binary, f"{mode} --output {old} {rest}")
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert old.read_text() == "precious"


def test_the_version_is_the_package_s(probe):
    assert run(probe, "--version").stdout == f"jitterprobe {jitterlab.__version__}\n"


def test_the_manual_has_every_flag(binary, repo):
    helps = "".join(run(binary, f"{mode} --help").stdout for mode in ("respond", "ping", "cycle"))
    flags = set(re.findall(r"^  (--[a-z-]+)", helps, re.MULTILINE))
    assert "--period" in flags
    pages = ("probe", "probe-format", "paths", "devices")
    manual = "".join((repo / f"docs/{page}.md").read_text() for page in pages)
    assert flags <= set(re.findall(r"--[a-z-]+", manual))


def test_the_summary_for_people(binary):
    assert re.search(r"scheduled +3\n.*wake-up", run(binary, "cycle --count 3").stdout, re.DOTALL)


def test_a_summary_that_cannot_be_written_is_a_failure(binary):
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [binary, "cycle", "--count", "1"], stdout=full, stderr=subprocess.PIPE
        )
    assert result.returncode == 1
    assert b"standard output" in result.stderr


@pytest.mark.skipif(not shutil.which("aarch64-linux-gnu-gcc"), reason="no cross compiler")
def test_a_static_cross_build_needs_only_the_sources(repo, tmp_path):
    shutil.copytree(repo / "responder/src", tmp_path / "src")
    shutil.copy(repo / "responder/Makefile", tmp_path)
    settings = ["CROSS_COMPILE=aarch64-linux-gnu-", "STATIC=1", "CFLAGS=-Werror", "BUILD=out"]
    subprocess.run(["make", "-s", "-C", tmp_path, *settings], check=True)
    program = [
        "aarch64-linux-gnu-readelf",
        "--file-header",
        "--segments",
        tmp_path / "out/jitterprobe",
    ]
    description = subprocess.check_output(program, text=True)
    assert "AArch64" in description
    assert "INTERP" not in description
