"""XDMA on stand-in files: a FIFO for the events, and plain files for the BAR and the DMA."""

import os
import struct
import threading
import time

import pytest

from support.probe import LATE, LOST, OK, SKIPPED, wait_for

DOORBELL, RING, ADDRESS, ANSWER = 0x10, struct.pack("<I", 5), 0x100, struct.pack("<I", 0xC0FFEE)
PING = "--registers doorbell=0x10:5,reply=0x100:0xC0FFEE"
WAITS = ["", "--poll 5us"]


class Card:
    def __init__(self, folder):
        os.mkfifo(folder / "xdma0_events_2")
        self.flags = f"--transport xdma --device-file {folder}/xdma0_events_2"
        self.events = os.open(folder / "xdma0_events_2", os.O_RDWR)
        self.user, self.h2c = folder / "xdma0_user", folder / "xdma0_h2c_0"
        self.user.write_bytes(bytes(4096))
        self.h2c.touch()
        self.rings, self._stop, self._thread = 0, threading.Event(), None

    def interrupt(self):
        os.write(self.events, struct.pack("I", 1))

    def serve(self, delays_s):
        """Answers the doorbell. ``delays_s`` holds back some answers; None means for ever."""

        def loop():
            with self.user.open("r+b", buffering=0) as user:
                while not self._stop.wait(0.001):
                    if os.pread(user.fileno(), 4, DOORBELL) == RING:
                        os.pwrite(user.fileno(), bytes(4), DOORBELL)
                        delay_s = delays_s.get(self.rings, 0)
                        self.rings += 1
                        if delay_s is not None:
                            time.sleep(delay_s)
                            self.interrupt()

        self._thread = threading.Thread(target=loop)
        self._thread.start()

    def unplug(self):
        self._stop.set()
        if self._thread:
            self._thread.join()
        if self.events is not None:
            os.close(self.events)
        self.events = None


@pytest.fixture
def card(tmp_path):
    card = Card(tmp_path)
    yield card
    card.unplug()


def sent(process):
    return [record for record in process.file.records if record.outcome != SKIPPED]


@pytest.mark.parametrize("wait", [*WAITS, "--wait spin"])
def test_every_ring_is_a_sample(start, card, wait):
    card.serve({})
    ping = start(f"ping {card.flags} {PING} --period 0 --count 20 --timeout 30s {wait}")
    summary = ping.finish()
    assert (summary["received"], summary["foreign"], summary["merged"]) == (20, 0, 0)
    assert card.rings == 20
    assert card.h2c.read_bytes() == bytes(ADDRESS) + ANSWER
    assert ping.file.header["settings"]["poll_ns"] == (5000 if "poll" in wait else None)


@pytest.mark.parametrize("wait", WAITS)
def test_a_slow_interrupt_is_its_own_requests_reply(start, card, wait):
    card.serve({0: 0.1})
    ping = start(f"ping {card.flags} {PING} --period 20ms --count 15 --timeout 30s {wait}")
    summary = ping.finish()
    slow, *others = sent(ping)
    assert slow.outcome == LATE
    assert slow.received_ns - slow.sent_ns >= 100e6
    assert all(record.sent_ns > slow.received_ns for record in others)
    assert summary["skipped"] >= 4
    assert summary["received"] == card.rings


@pytest.mark.parametrize(("delay_s", "stale"), [(None, 0), (0.3, 1)])
def test_the_run_goes_on_after_a_timeout(start, card, delay_s, stale):
    card.serve({0: delay_s})
    ping = start(f"ping {card.flags} {PING} --period 20ms --duration 1m --timeout 250ms")
    wait_for(lambda: card.rings > 2)
    summary = ping.stop()
    first, second, *_ = sent(ping)
    assert (first.outcome, summary["stale"], summary["foreign"]) == (LOST, stale, 0)
    assert second.outcome in (OK, LATE)
    assert second.sent_ns - first.sent_ns > (delay_s or 0.5) * 1e9


def test_an_interrupt_from_before_the_run_is_no_reply(start, card):
    card.interrupt()
    summary = start(f"ping {card.flags} {PING} --period 0 --count 1 --timeout 20ms").finish()
    assert (summary["lost"], summary["foreign"]) == (1, 1)


@pytest.mark.parametrize("wait", WAITS)
def test_respond_answers_each_interrupt_with_a_transfer(start, card, wait):
    channel = card.h2c.rename(card.h2c.with_name("xdma0_h2c_1"))
    card.user.unlink()
    responder = start(
        f"respond {card.flags} --registers reply=8:0xC0FFEE,bytes=64,channel=1 {wait}"
    )
    for _ in range(3):
        channel.write_bytes(b"")
        card.interrupt()
        wait_for(lambda: channel.read_bytes() == bytes(8) + ANSWER * 16)
    summary = responder.stop()
    assert (summary["received"], summary["replied"]) == (3, 3)


@pytest.mark.parametrize("command", [f"ping {PING} --duration 1m", "respond --registers reply=0:1"])
def test_a_card_that_vanishes_fails_the_run(start, card, command):
    process = start(f"{command} {card.flags}")
    card.unplug()
    assert "No such device" in process.finish(status=1)["error"]


def test_what_cannot_be_opened_is_named(start, card):
    def error(flags):
        return start(f"ping --count 1 {flags}").finish(status=1)["error"]

    registers = "--registers reply=0:1,doorbell=0"
    assert "xdma0_h2c_3: No such file" in error(f"{card.flags} {registers}:1,channel=3")
    assert "0x1000 is beyond the 0x1000 bytes" in error(f"{card.flags} {registers}x1000:1")
    plain = f"--device-file {card.user}"
    assert "not a UIO device" in error(f"--transport uio {plain} {registers}:1")
    assert "not a GPIO chip" in error(f"--transport gpio {plain} --lines 0,1")
    start(f"respond {card.flags} --registers reply=0:1")
    assert "in use" in error(f"{card.flags} {registers}:1")
