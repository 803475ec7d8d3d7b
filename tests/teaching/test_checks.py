"""Each usual mistake, made in the solution's own code, must be rejected with its hint."""

import math
import re
import socket
from functools import cache

import numpy as np
import pytest
from scipy import stats

from jitterlab.teaching import open_lab
from jitterlab.teaching.lab import SYLLABUSES
from jitterlab.teaching.sockets import frame_payloads
from support.labs import campaign, solution_answers

# Lab: exercise, right code, wrong code, part of the hint.
MISTAKES = {
    "sockets": [
        (1, "(reply := udp.recv(65536)) != payload", "not (reply := udp.recv(1024))", "buffer"),
        (1, "!= payload", "is None", "another request"),
        (1, "udp.settimeout(timeout_s)", "pass", "beyond the timeout"),
        (1, "except TimeoutError", "except KeyError", "Catch TimeoutError"),
        (1, "udp.sendto(payload, address)", "return payload", "beyond the timeout"),
        (2, "while len(reply)", "if len(reply)", "One recv"),
        (2, "if not piece", "if False", "never ends"),
        (2, "raise ConnectionError", "break  #", "Raise ConnectionError"),
        (3, "destination + source", "source + destination", "destination comes first"),
        (3, '"big"', '"little"', "big-endian"),
        (3, "ljust(46", "ljust(0", "zeros added"),
        (4, " + 38", "", "38 bytes"),
        (4, "* 8 /", "/", "8 bits"),
        (4, ", 46)", ", 0)", "padded"),
        (4, "1500 - each", "9000", "more than one frame"),
        (4, "(20, 8)", "(20, 0)", "headers"),
        (4, "1e6", "1e9", "unit"),
        (5, '"median"', '"mean"', "the mean"),
        (5, 'index="size", columns="transport"', 'columns="size", index="transport"', "a row"),
        (6, "rtt_us / 2", "rtt_us", "two trips"),
        (6, "* 1000", "", "unit"),
        (6, "intercept, slope * 1000", "slope * 1000, intercept", "comes first"),
        (6, "intercept, slope * 1000", "intercept", "two numbers"),
    ],
    "tails": [
        (1, "monotonic_ns", "time_ns", "wall clock"),
        (1, "monotonic_ns", "process_time_ns", "CPU time"),
        (1, "    action()", "", "Call the action"),
        (2, "np.sort(values)", "values", "got"),
        (2, "math.ceil", "math.floor", "Round the rank up"),
        (2, "np.sort(values)[rank(p, len(values)) - 1]", "np.percentile(values, p)", "interpolate"),
        (3, "ddof=1", "", "n - 1"),
        (3, "[: rank(p, len(values))]", "", "every value"),
        (4, "(~in_time)", '(slots["response_us"] > deadline_us)', "Lost and skipped"),
        (4, '"response_us"', '"rtt_us"', "scheduled time"),
        (4, ".mean()", ".mean() * 100", "percentage"),
        (5, "if miss else 0", "if miss else current", "all misses"),
        (5, "in missed:", "in missed[:-1]:", "got"),
        (6, "math.ceil", "math.floor", "Round up"),
        (6, "math.ceil(", "round(1 / rate) or (", "one time in three"),
        (7, "stats.t.ppf(0.975, n - 1)", "1.96", "Student"),
        (7, "0.975", "0.95", "each side"),
        (7, " / math.sqrt(n)", "", "root of n"),
        (7, "ddof=1", "", "n - 1"),
        (8, "length == least", "length == 1", "shorter"),
        (8, "np.median", "np.mean", "take the median"),
        (8, "length == least", "length == least + 1", "or more"),
        (8, "else None", "else 0", "takes two stalls"),
    ],
    "tuning": [
        (1, "start + slot * period_ns - clock.now()", "period_ns", "add up"),
        (1, "range(1, slots + 1)", "range(slots + 1, 0, -1)", "late"),
        (1, "if left >= 0", "if True", "negative"),
        (1, "            work()", "        work()", "skip the slots"),
        (1, "slots + 1", "slots", "Work ran"),
        (1, "clock.sleep(left)", "while clock.now() < start + slot * period_ns: pass", "Sleep"),
        (2, "- margin_ns", "", "late"),
        (2, "while clock.now() < due_ns", "if False", "early"),
        (2, "if nap > 0", "if False", "longer than the margin"),
        (2, "if nap > 0", "if True", "negative"),
        (3, "np.maximum(margin_us - wakeup_us, 0)", "margin_us - wakeup_us", "negative time"),
        (3, "spun_us.mean()", "margin_us", "uses up"),
        (3, "<= margin_us", "> margin_us", "at most the margin"),
        (4, "figure / figures[without]", "figures[without] / figure", "Divide"),
        (4, "np.exp(np.log(ratios).mean())", "np.mean(ratios)", "geometrically"),
        (4, ' or "none"', "", "no letters"),
        (5, '== "pass"', '!= "fail"', "chose|return None"),
        (5, ".all()", ".any()", "every load"),
        (5, '0 if tuning == "none" else ', "", "fewer settings"),
        (5, "default=None", 'default="P"', "return None"),
        (6, "repeats", "repeat", "repeats"),
        (6, "mode: cycle", "mode: ping", "mode 'cycle'"),
        (6, ", work: 200us", "", "some work"),
        (6, "[0, 80]", "[80]", "control"),
        (6, "[0, 80]", "[0]", "one tuning"),
        (6, "[idle, cpu]", "[cpu]", "idle"),
        (6, "repeats: 5", "repeats: 2", "at least 5"),
        (6, "0.001", "0.00001", "too few"),
        (6, "10s", "10m", "would measure"),
        (6, "requirement:", "#", "State the requirement"),
        (6, "matrix:", "profile: rt-normal\nmatrix:", "cannot tune the host"),
    ],
}
OTHER_WAYS = [
    ("sockets", 2, "connection.recv(len(payload) - len(reply))", "connection.recv(4096)"),
    ("tails", 1, "monotonic_ns", "perf_counter_ns"),
    ("tails", 4, "(~in_time).mean()", "1 - in_time.sum() / len(slots)"),
    ("tuning", 6, "priority: [0, 80]", "profile: [as-found, fifo-locked]"),
]
EXERCISES = [(name, n) for name, one in SYLLABUSES.items() for n in range(1, len(one.checks) + 1)]


@cache
def opened(lab):
    return open_lab(lab, campaign(lab))


def altered(lab, exercise, right, other):
    sources = solution_answers(lab)[:exercise]
    assert right in sources[-1]
    sources[-1] = sources[-1].replace(right, other)
    names = {"math": math, "np": np, "socket": socket, "stats": stats}
    exec("\n".join(sources), names)
    return names[re.findall(r"^(?:def )?(\w+)(?:\(| =)", sources[-1], re.MULTILINE)[-1]]


@pytest.mark.parametrize(
    ("lab", "exercise", "right", "wrong", "hint"),
    [(lab, *mistake) for lab, mistakes in MISTAKES.items() for mistake in mistakes],
)
def test_a_mistake_gets_its_hint(lab, exercise, right, wrong, hint, capsys):
    assert not opened(lab).check(exercise, altered(lab, exercise, right, wrong))
    assert re.search(f"not right yet.*({hint})", capsys.readouterr().out, re.DOTALL)


@pytest.mark.parametrize(("lab", "exercise", "right", "other"), OTHER_WAYS)
def test_another_right_answer_passes(lab, exercise, right, other):
    assert opened(lab).check(exercise, altered(lab, exercise, right, other))


@pytest.mark.parametrize(("lab", "exercise"), EXERCISES)
def test_no_constant_and_no_crash_passes(lab, exercise):
    constants = [lambda *_, value=value: value for value in (None, 0, math.nan, (0, 0), "none")]
    for answer in (*constants, lambda *_: 1 / 0, None, "words"):
        assert not opened(lab).check(exercise, answer)


def test_an_answer_cannot_change_the_data():
    def vandal(slots, deadline_us):
        slots["response_us"] = 0.0

    before = opened("tails").samples.copy()
    opened("tails").check(4, vandal)
    assert opened("tails").samples.equals(before)


@pytest.mark.parametrize(
    ("transport", "size", "frames"),
    [
        ("raw", 1500, [1500]),
        ("udp", 1472, [1500]),
        ("udp", 1500, [1500, 48]),
        ("tcp", 46, [98]),
        ("tcp", 1500, [1500, 104]),
    ],
)
def test_frames_match_worked_values(transport, size, frames):
    assert frame_payloads(transport, size) == frames
