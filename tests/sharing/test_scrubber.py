"""What counts as private in text and JSON, and what only looks so."""

import re

import pytest

from jitterlab.sharing.scrubber import FirstPass, Scrubber


def scrubbed(value):
    """With each stand-in as its kind in capitals."""
    survey = FirstPass()
    survey.tree(value)
    text = repr(Scrubber(survey, "abcdef").tree(value))
    return eval(re.sub(r"([a-z]+)-abcdef-\d+", lambda match: match[1].upper(), text))


@pytest.mark.parametrize(
    ("private", "public"),
    [
        ("to 10.1.2.3:7471, or 10.1.2.3.", "to ADDRESS:7471, or ADDRESS."),
        ("ping_010.001.002.003.txt", "ping_ADDRESS.txt"),
        ("saddr=fe80::1%eth0 daddr=::ffff:10.1.2.3", "saddr=ADDRESS%eth0 daddr=ADDRESS"),
        ("peer:2001:db8:0:0:0:0:0:1 2001:db8::/32", "peer:ADDRESS ADDRESS/32"),
        ("mac:AA:BB:CC:00:11:22 aa-bb-cc-00-11-22", "mac:ADDRESS ADDRESS"),
        ("aabb.cc00.1122 aabbcc.fffe.001122", "ADDRESS ADDRESS"),
        ("irq/40-enx00e04", "irq/40-ADDRESS"),
        ("Serial\t\t: 10000000abcdef12", "Serial\t\t: SERIAL"),
        ("Serial Number: PF2XK9 (PF2XK9)", "Serial Number: SERIAL (SERIAL)"),
        (r"C:\Users\Gwen\a.csv by gwen", r"C:\Users\USER\a.csv by USER"),
        ("/home/jürgen/x /home/pi/y api pi", "/home/USER/x /home/USER/y api pi"),
        ("gwen@rig7:~$ ssh ann@rig8", "USER@HOST:~$ ssh USER@HOST"),
        ("https://ann:pw1@rig7/x", "https://SECRET@HOST/x"),
        ("Dec 30 01:02:03 rig7 kernel: rig7 rig77", "Dec 30 01:02:03 HOST kernel: HOST rig77"),
        ("see plc.plant.internal.", "see HOST."),
        ("API_KEY=abc123 --password xyz789", "API_KEY=SECRET --password SECRET"),
        (["loop", "--host", "rig7"], ["loop", "--host", "HOST"]),
        (["--user", "pi", "--password", "a b"], ["--user", "USER", "--password", "SECRET"]),
        ("[--user, pi, --token, '1234']", "[--user, USER, --token, 'SECRET']"),
        (
            "- --serial\n  - '4711'\n  - --host\n  - rt",
            "- --serial\n  - 'SERIAL'\n  - --host\n  - HOST",
        ),
        ({"host": "rt", "kernel": "6.1-rt"}, {"host": "HOST", "kernel": "6.1-rt"}),
        ({"host": "late", "counts": {"late": 1}}, {"host": "HOST", "counts": {"late": 1}}),
        ({"hosts": {"rig7": {"cpus": 4}}}, {"hosts": {"HOST": {"cpus": 4}}}),
        ({"serial": 4711}, {"serial": "SERIAL"}),
        (
            {"cmdline": "rcu-nocbs=1 a.b=1 c.d=2", "settings": {"cmdline.a.b": 1}},
            {"cmdline": "rcu-nocbs=1 a.b=1 removed=ARGUMENTS", "settings": {"cmdline.a.b": 1}},
        ),
        (
            {"cmdline": ["/home/gwen/loop", "-v"]},
            {"cmdline": ["/home/USER/loop", "-v"]},
        ),
    ],
)
def test_private_values_are_replaced(private, public):
    assert scrubbed(private) == public


@pytest.mark.parametrize(
    "value",
    [
        "127.0.0.1 ::1 0.0.0.0 ff:ff:ff:ff:ff:ff 255.255.255.0",
        "2026-12-25T12:39:08Z 0000:01:00.0 1.234.567.890 220.462756",
        "qdisc fq_codel 0: parent 100:2 limit 10240p",
        "Face::add(int) std::token::get memcpy@plt sin@GLIBC_2.2.5 getty@tty1.service",
        "eth0@if5: ethernet@7d580000: serial: off",
        ["loop", "--no-login", "--token", "-v", "--kernel", "rt"],
        "sysctl.net.core.busy_poll libc.so.6 /root/loop",
        {"versions": {"card_firmware": "1.2.3.4"}, "kernel": {"release": "5.15.90.1-rt"}},
        {"host": "client", "user": "nobody", "peer": None, "cmdline": "quiet  isolcpus=1"},
    ],
)
def test_what_only_looks_private_stays(value):
    assert scrubbed(value) == value
