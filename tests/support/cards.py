"""A stand-in card on a FakeHost: it raises interrupts, and answers ethtool as its driver does."""

import itertools
import time
from types import SimpleNamespace
from unittest.mock import MagicMock

from jitterlab.host.tuning import burst, cpus, live, system
from jitterlab.host.tuning.target import Target

CONTEXT = {"interface": "eth1", "address": "192.0.2.1", "peer_address": "192.0.2.2"}
IGB = {30: "eth1", **{31 + queue: f"eth1-TxRx-{queue}" for queue in range(4)}}
TIMER = 11
_SEND = burst.send


def apply(fake, wanted, **context):
    """Apply, and return the readings by name."""
    live.apply(fake.host, Target(wanted, CONTEXT | context))
    return read(fake, wanted, **context)


def read(fake, wanted, **context):
    return {r["name"]: r for r in live.read(fake.host, Target(wanted, CONTEXT | context))}


def take_qdiscs(fake):
    """Let tc accept any tree. Returns the list of its arguments."""
    tree, run = [], system.run

    def tc(*argv):
        if argv[:2] != ("tc", "qdisc"):
            return run(*argv)
        if argv[2] == "replace":
            tree.append(" ".join(argv[5:]))
        if argv[2] == "del":
            tree.clear()
        return f"qdisc {tree[0].split()[3]} 100: root\n" if tree else "qdisc mq 0: root"

    system.run = tc  # FakeHost's patch of it is undone after the test, and this one with it.
    return tree


class Card:
    """``receives`` has the interrupt of each receive queue, and ``sends`` is transmit queue 0's."""

    def __init__(self, fake, monkeypatch, names=IGB, receives=(31, 32, 33, 34), sends=31):
        self.fake, self.receives, self.sends = fake, receives, sends
        self.names = {TIMER: "arch_timer", **names}
        self.counts = {number: [0] * 4 for number in self.names}
        self.peer_answers, self.sent = True, 0
        self.filters, self.table = {}, None
        self.stuck_on = {}
        """The CPU of an interrupt whose chip ignores its affinity."""
        self.background = [TIMER]
        """The interrupts that fire as time passes."""
        self._hashes = itertools.count()
        fake.set_interrupts(self.names)
        fake.put("/sys/class/net/eth1/operstate", "up")
        fake.put("/sys/class/net/eth1/address", "02:00:00:00:00:01")
        frames = MagicMock(sendto=lambda *_: self._send())
        clock = SimpleNamespace(monotonic=time.monotonic, sleep=self._wait)
        monkeypatch.setattr(burst, "send", _SEND)
        monkeypatch.setattr(burst, "knock", self._knock)
        monkeypatch.setattr(burst, "frame_socket", lambda: frames)
        monkeypatch.setattr(burst, "time", clock)
        self.tree = take_qdiscs(fake)

    def with_rss(self, table=None):
        """igb and igc start with the queues in blocks, and take only ``flow-type ether``."""
        size, rings = 16, len(self.receives)
        self.table = table or [slot * rings // size for slot in range(size)]

        def show():
            rows = (
                f"{at:5}: " + "".join(f"{q:6}" for q in self.table[at : at + 8]) for at in (0, 8)
            )
            head = f"RX flow hash indirection table for eth1 with {rings} RX ring(s):"
            return "\n".join([head, *rows, "RSS hash key:", "Operation not supported"])

        def fill(queues):
            self.table = [slot % queues for slot in range(size)]

        self.fake.replies["ethtool -n eth1"] = f"{rings} RX rings available\nTotal 0 rules\n"
        self.fake.replies["ethtool -x eth1"] = show
        self.fake.replies["ethtool -X eth1 equal 1"] = lambda: fill(1)
        self.fake.replies["ethtool -X eth1 default"] = lambda: fill(rings)
        return self

    def with_filters(self, lead_to=0):
        """``lead_to`` is the queue that they really pick, or None if they do nothing."""
        replies = self.fake.replies
        replies["ethtool -n eth1"] = lambda: "".join(f"Filter: {s}\n\tx\n" for s in self.filters)
        for slot, kind in enumerate(("udp4", "tcp4")):
            add = f"ethtool -N eth1 flow-type {kind} src-ip 192.0.2.2 action 0"
            replies[add] = lambda slot=slot: self.filters.update({slot: lead_to})
            replies[f"ethtool -N eth1 delete {slot}"] = lambda s=slot: self.filters.pop(s) and ""
        return self

    def pinned(self):
        return [number for number in self.names if self.fake.affinity(number) == "3"]

    def fire(self, number):
        cpu = self.stuck_on.get(number, cpus.parse_list(self.fake.affinity(number))[0])
        self.counts[number][cpu] += 1
        rows = (f"{n}: {' '.join(map(str, c))} GIC {self.names[n]}" for n, c in self.counts.items())
        system.path("/proc/interrupts").write_text("\n".join(["CPU0 CPU1 CPU2 CPU3", *rows]))

    def _wait(self, seconds):
        for number in self.background:
            self.fire(number)

    def _send(self):
        self.sent += 1
        if self.sends:
            self.fire(self.sends)

    def _knock(self, interface, peer):
        self._send()
        if self.peer_answers and self.receives:
            table = self.table or range(len(self.receives))
            queue = self.filters.get(1)
            hashed = table[next(self._hashes) % len(table)]
            self.fire(self.receives[hashed if queue is None else queue])
        return self.peer_answers
