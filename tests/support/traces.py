"""Traces that are written by hand, in the kernel's text form. Times are in microseconds."""

import gzip
import json

import numpy as np

from support.runs import measured

IDLE = ("swapper", 0, 120)
PROBE = ("jitterprobe", 500, 19)
EPOCH_US = {"client": 70_000_000, "server": 9_000_000}
"""The hosts' clocks have nothing in common."""


class Host:
    def __init__(self, role, whole_from=-60_000):
        self.role, self.whole_from = role, whole_from
        self.running, self.lines, self.facts = {}, [], {}

    def ns(self, us):
        return 0 if us is None else (EPOCH_US[self.role] + us) * 1000

    def event(self, us, cpu, text):
        name, tid, _ = self.running.get(cpu, IDLE)
        stamp = f"{self.ns(us) / 1e9:12.6f}"
        self.lines.append((us, f"{name:>16}-{tid:<7} [{cpu:03}] d..2. {stamp}: {text}\n"))
        return self

    def switch(self, us, cpu, task, state="S"):
        old = self.running.get(cpu, IDLE)
        self.event(
            us,
            cpu,
            f"sched_switch: prev_comm={old[0]} prev_pid={old[1]} prev_prio={old[2]} "
            f"prev_state={'R' if old == IDLE else state} ==> "
            f"next_comm={task[0]} next_pid={task[1]} next_prio={task[2]}",
        )
        self.running[cpu] = task
        return self

    def wake(self, us, cpu, task):
        text = f"sched_waking: comm={task[0]} pid={task[1]} prio={task[2]} target_cpu={cpu:03}"
        return self.event(us, cpu, text)

    def timer(self, us, cpu, wakes=PROBE):
        self.event(us, cpu, "local_timer_entry: vector=236").wake(us + 1, cpu, wakes)
        return self.event(us + 2, cpu, "local_timer_exit: vector=236")

    def irq(self, us, cpu, name="eth0", length=2, raises=None, wakes=None):
        self.event(us, cpu, f"irq_handler_entry: irq=30 name={name}")
        if raises:
            self.softirq(us + 1, cpu, "raise", raises)
        if wakes:
            self.wake(us + 1, cpu, wakes)
        return self.event(us + length, cpu, "irq_handler_exit: irq=30 ret=handled")

    def softirq(self, us, cpu, step, name="NET_RX"):
        return self.event(us, cpu, f"softirq_{step}: vec=3 [action={name}]")

    def receive(self, us, cpu, wakes=PROBE):
        """The softirq that hands a packet to its socket."""
        self.softirq(us, cpu, "entry")
        self.event(us + 1, cpu, "netif_receive_skb: dev=eth0 skbaddr=0 len=92")
        if wakes:
            self.wake(us + 2, cpu, wakes)
        return self.softirq(us + 3, cpu, "exit")

    def packet(self, us, cpu, wakes=PROBE):
        return self.irq(us, cpu, raises="NET_RX").receive(us + 3, cpu, wakes)

    def send(self, us, cpu):
        return self.event(us, cpu, "net_dev_queue: dev=eth0 skbaddr=0 len=106")

    def save(self, folder, seq, delay, scheduled, sent, received, told):
        facts = {"role": self.role, "seq": seq, "delay_ns": delay * 1000, "tid": PROBE[1]}
        times = {"scheduled": scheduled, "sent": sent, "received": received, "told": told}
        times["whole_from"] = self.whole_from
        facts |= {f"{name}_ns": self.ns(us) for name, us in times.items()} | self.facts
        lines = [text for us, text in sorted(self.lines, key=lambda line: line[0])]
        path = folder / f"{self.role}-{seq}.ftrace.gz"
        text = f"# tracer: nop\n# jitterlab: {json.dumps(facts)}\n#\n{''.join(lines)}"
        path.write_bytes(gzip.compress(text.encode()))
        return path


def prompt_client(reply_at):
    """Sends at 20 us, and has the reply 10 us after its interrupt."""
    host = Host("client").timer(0, 1).switch(5, 1, PROBE).send(22, 1).switch(25, 1, IDLE)
    return host.packet(reply_at, 1).switch(reply_at + 8, 1, PROBE)


def prompt_server():
    return Host("server").packet(0, 1).switch(8, 1, PROBE).send(12, 1)


def traced_run(folder, client, delay, server=None, replied=10, *, sent=20, name="run", **asked):
    """A run with one spike. With ``sent=None`` its slot was skipped."""
    files = [client.save(folder, 7, delay, 0, sent, sent and delay, delay + 5)]
    if server:
        times = (replied + 3, replied) if sent else (None, None)
        files.append(server.save(folder, 7, delay, None, *times, replied + 200))
    return measured(
        folder / "campaign",
        name,
        np.full(10, 50_000),
        requested={"trace": {"spikes": 5}, **asked},
        proof={"client": {"host": "alpha"}, "server": {"host": "beta"}},
        flags=["traced"],
        attachments={"trace": files},
    )
