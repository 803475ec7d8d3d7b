"""Timestamps and the other special paths, through the playbook on real namespaces."""

import socket

import pytest

import jitterlab
from jitterlab.host import toolchain
from jitterlab.store.record import PARTS

pytestmark = pytest.mark.lab

PLANTED_US = 4000


def test_a_delay_in_the_responder_shows_in_the_turnaround_alone(lab):
    lab.experiment(f"""
        probe: {{period: 10ms, warmup: 50ms, priority: 40, timestamps: software}}
        count: 60
        matrix:
          - transport: [udp, tcp, raw]
            server.work: [0, {PLANTED_US}us]
          - server.timestamps: [off]
          - timestamps: [hardware]
          - txtime: [1ms]
          - transport: uio
            timestamps: off
            device_file: /dev/absent
            registers: doorbell=0:1,reply=4:1
    """)
    lab.run()
    lab.assert_gone()
    assert sorted(reason for record in lab.records("skipped") for reason in record.reasons) == [
        "client: eth0 has no hardware timestamps",
        "client: it has no /dev/absent",
        "client: txtime needs an etf or taprio qdisc on the bench's interface; set qdisc",
    ]
    runs = {tuple(r.factors.values()): lab.data / "raw/c" / r.run for r in lab.records("valid")}
    assert len(runs) == 7
    assert jitterlab.parts(runs["off",])["remote_us"].notna().all()

    for transport in ("udp", "tcp", "raw"):
        plain, delayed = (parts_us(runs[transport, work]) for work in (0, f"{PLANTED_US}us"))
        assert delayed["turnaround"].min() >= PLANTED_US
        grown = {name: delayed[name].median() - plain[name].median() for name in PARTS}
        assert [name for name in PARTS if grown[name] > PLANTED_US / 2] == ["turnaround"], grown


def parts_us(run):
    """Each part of the slots that have them all, which add up to the round trip."""
    found = {name: jitterlab.samples(run, metric=name)["value_ns"] for name in ("rtt", *PARTS)}
    total = sum(found[name] for name in PARTS[1:]).dropna()
    assert len(total) > found["rtt"].count() / 2
    assert total.equals(found["rtt"][total.index])
    return {name: found[name][total.index] / 1000 for name in PARTS}


def can(*arguments, option=None):
    try:
        with socket.socket(*arguments) as handle:
            return not option or handle.getsockopt(socket.SOL_SOCKET, option) >= 0
    except OSError:
        return False


@pytest.mark.slow
def test_the_fast_paths_are_measured_where_the_host_has_them(lab):
    del lab.vars["responder_binary"]  # The role builds it, with libxdp if that is installed.
    lab.experiment("""
        probe: {period: 5ms}
        count: 40
        matrix:
          - busy_poll: 50us
          - {client.transport: [raw, xdp], server.transport: xdp}
    """)
    lab.run()
    lab.assert_gone()
    has_xdp = not toolchain.missing(["libxdp"]) and can(44, socket.SOCK_RAW)
    assert len(lab.records()) == 3
    for record in lab.records():
        polls = "busy_poll" in record.factors
        if not (can(option=46) if polls else has_xdp):
            assert record.status == "skipped"
            assert ("SO_BUSY_POLL" if polls else "XDP") in record.reasons[0]
            continue
        assert record.status == "valid", record.reasons
        assert record.proof["server"]["counts"]["replied"] == record.counts["sent"] > 0
        assert (record.proof["server"]["probe"]["busy_poll_ns"] == 50_000) == polls
