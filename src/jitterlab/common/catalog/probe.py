"""The probe's options. An entry gives the planner's key, the flag, the record and the manual's row.

``busy_poll`` is the flag ``--busy-poll``. What options ask of one another is in ``plan.rules``.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

from jitterlab.common.catalog.transports import CARDS, DEVICES, TRANSPORTS, over
from jitterlab.common.catalog.values import CPU, Choice, OnOff, Time, Value, Whole
from jitterlab.common.units import NS_PER_UNIT


class Option(NamedTuple):
    name: str
    value: Value
    meaning: str
    modes: tuple[str, ...]
    """Where it has an effect. Anywhere else it is left out of the command and the record."""
    transports: tuple[str, ...] = ()
    """None at all means that it has nothing to do with the transport."""
    responder: bool = False
    """Whether the responder takes it too."""
    needed_in: Literal["no cell", "some cell", "every cell"] = "no cell"
    """Where the transport must have it, once an experiment sets it. One that ``every cell`` needs
    also takes ``off``, the level for a matrix that compares a path with its absence."""
    idle_in: tuple[str, ...] = ()
    """Modes that record it, and leave acting on it to the user's program."""
    default: int | str | None = None
    """A new option has none: a value that is always recorded would change every cell's id."""
    in_profiles: bool = False
    """Whether it is also the setting ``probe.NAME``."""

    @property
    def time(self) -> bool:
        return isinstance(self.value, Time)

    @property
    def recorded_as(self) -> str:
        return f"{self.name}_ns" if self.time else self.name

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


_LOOPS = ("ping", "cycle", "cyclictest", "command")
MODES = (*_LOOPS, "noise")
TEXT = Value("text")
WORDS = Value("a list, or a string that is split into words")
DEVICE_FILE = Value("a path")
LINES = Value("two numbers")
REGISTERS = Value("names and values")

_PING, _CYCLE, _COMMAND = ("ping",), ("cycle",), ("command",)
_OURS = ("ping", "cycle")
_NETWORK = over("ip", "frames")
_PACKETS = tuple(name for name in _NETWORK if TRANSPORTS[name].mode == "ping")

# fmt: off
_ENTRIES = (
    Option("mode", Choice(*MODES),
           "A round trip, a control loop, cyclictest, your own program, or the platform's gaps",
           MODES, responder=True, default="ping"),
    Option("transport", Choice(*TRANSPORTS), "See [Transports](#transports)",
           _OURS, tuple(TRANSPORTS), responder=True, default="udp"),
    Option("size", Whole(46, 65507), "Payload bytes", _PING, _PACKETS, default=64),
    Option("period", Time("0", "1h"), "From one slot to the next", MODES, default="1ms"),
    Option("deadline", Time("1ns", "1h"), "Anything later is a miss. By default the period", MODES),
    Option("timeout", Time("1us", "1h"),
           "When a reply counts as lost. By default `1s`, or the deadline if that is longer",
           _PING),
    Option("warmup", Time("0", "1d"), "How long to run before recording", _OURS),
    Option("work", Time("0", "10s"),
           "Busy time in each slot. It reaches the responder only as `server.probe.work`",
           _OURS, responder=True),
    Option("sleep", Choice("absolute", "relative"), "Sleep until a time, or for a period",
           ("cycle", "cyclictest")),
    Option("spin", Time("0", "1h"), "Wake this long before each slot, and spin until it",
           _OURS, in_profiles=True),
    Option("wait", Choice("block", "spin"),
           "How to wait. A spinner starves an interrupt thread of lower priority on its CPU",
           (*_OURS, "command"), responder=True, idle_in=_COMMAND, in_profiles=True),
    Option("cpu", CPU, "Pins the probe", MODES, responder=True, in_profiles=True),
    Option("priority", Whole(0, 99), "SCHED_FIFO priority; 0 is none",
           MODES, responder=True, in_profiles=True),
    Option("lock_memory", OnOff(), "Locks the probe's memory",
           _LOOPS, responder=True, idle_in=_COMMAND, in_profiles=True),
    Option("socket_priority", Whole(0, 2**31 - 1), "4 reaches the priority class of every `qdisc`",
           _OURS, _NETWORK, responder=True, in_profiles=True),
    Option("cpu_dma_latency", Time("0", "1s"),
           "Keeps every CPU out of slower idle states, so the controller needs the opt-in",
           _LOOPS, responder=True, idle_in=_COMMAND, in_profiles=True),
    Option("devices", Whole(1, 91), "EtherCAT devices in the frame",
           _CYCLE, ("ethercat",), responder=True, needed_in="some cell"),
    Option("readers", Whole(0, 16), "Threads that read the process data meanwhile",
           _CYCLE, ("ethercat",), needed_in="some cell"),
    Option("timestamps", Choice("software", "hardware"), "Records where the time goes",
           _PING, ("udp", "tcp", "raw"), responder=True, needed_in="every cell"),
    Option("txtime", Time("1us", "1s"), "From the slot to the request's launch time",
           _PING, ("udp", "raw"), needed_in="every cell"),
    Option("busy_poll", Time("1us", "1s"), "How long a wait polls the network card",
           _PING, ("udp", "tcp", "xdp"), responder=True, needed_in="every cell"),
    Option("poll", Time("1us", "1s"), "How often to look, in place of the interrupt",
           _PING, DEVICES, responder=True, needed_in="every cell"),
    Option("xdp_mode", Choice("native", "generic", "zero-copy"), "How the XDP program is attached",
           _PING, ("xdp",), responder=True, needed_in="some cell"),
    Option("xdp_queue", Whole(0, 4095), "The card's queue to bind to",
           _PING, ("xdp",), responder=True, needed_in="some cell"),
    Option("device_file", DEVICE_FILE, "The GPIO chip or the card, such as `/dev/uio0`",
           _PING, DEVICES, responder=True, needed_in="some cell"),
    Option("lines", LINES, "The output line, then the input line",
           _PING, over("lines"), responder=True, needed_in="some cell"),
    Option("registers", REGISTERS, "The card's [registers](devices.md)",
           _PING, CARDS, needed_in="some cell"),
    Option("command", WORDS, "Your own program. No shell reads it", _COMMAND),
    Option("user", TEXT, "Who runs the command. By default `nobody`", _COMMAND),
    Option("watch", OnOff(), "Times the command from [the kernel's events](watch.md), not its log",
           _COMMAND),
    Option("thread", TEXT, "The thread to watch, if the command has several loops", _COMMAND),
    Option("unit", Choice(*NS_PER_UNIT), "The unit of the command's log", _COMMAND),
    Option("column", TEXT, "The column of the log that is judged", _COMMAND),
)
# fmt: on
OPTIONS = {option.name: option for option in _ENTRIES}
