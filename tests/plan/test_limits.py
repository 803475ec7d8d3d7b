"""Input past a limit is refused by a planner that has 2 GB and 10 CPU-seconds."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest

PLAN = """
import sys
from jitterlab.errors import InputError
from jitterlab.plan.planner import plan_experiment
for path in sys.argv[1:]:
    try:
        print(len(plan_experiment(path).cells), "cells")
    except InputError as error:
        print(error)
"""
HUGE = "9" * 5000
SIZES = list(range(64, 5064))


def job(args, parameters="{}"):
    return f"loads: {{a: {{parameters: {parameters}, jobs: [{{tool: command, args: {args}}}]}}}}"


def chain(length):
    links = ", ".join(f"l{n}: {{extends: l{n + 1}}}" for n in range(length))
    return f"loads: {{{links}, l{length}: {{jobs: []}}}}"


TOO_MUCH = {
    "size": ("#" * 600_000, "limit of 512 KiB"),
    "values": (f"description: [{'a, ' * 60_000}a]", "limit of 25,000 values"),
    "nesting": ("description: " + "[" * 100_000, "limit of 20 levels"),
    "aliased text": (f"description: [&a {'x' * 99_999}{', *a' * 9999}]", "512 KiB, counting"),
    "cells": (f"matrix: {{size: {SIZES}, count: {SIZES}}}", "limit of 10,000"),
    "matrices": (f"matrix: [&m {{size: {SIZES}}}, *m, *m]", "limit of 10,000"),
    "ablation": (f"ablate: rt-tickless\nmatrix: {{size: {SIZES}}}", "limit of 10,000"),
    "common keys": (
        f"{job(['a'] * 5000)}\nload: a\nmatrix: {{size: {SIZES}}}",
        "limit of 1,000,000 values",
    ),
    "parameters": (job(repr("{p}" * 9999), f"{{p: {'x' * 300_000}}}"), "64 KiB for a job"),
    "keys": (
        f"settings: { {f'sysctl.a.b{n}': 1 for n in range(99)} }\nmatrix: {{size: {SIZES}}}",
        "limit of 200,000",
    ),
    "CPUs": (f"settings: {{other_irq_cpus: '{'0-9999,' * 50_000}'}}", "limit of 4,096"),
    "extends": (chain(1000), "limit of 20 steps"),
}
TOO_BIG = {
    f"repeats: {HUGE}": "repeats",
    f"seed: {HUGE[:200]}": "seed: should be less than",
    f"settle: {HUGE[:30]}d": "out of range",
    "matrix: {duration: [3651d]}": "limit of 3650d",
    "probe: {period: 1h}\nmatrix: {count: [1e9]}": "limit of 3650d",
    f"probe: {{cpu: 0x{HUGE}}}": "CPU number",
    "probe: {socket_priority: 1e999}": "finite",
    "load: {name: tx-traffic, rate: 1e99}": "limit of 10000G",
    "load: {name: stressor, workers: 1000000}": "8192",
    "requirement: {deadline: 1ms, max_miss_rate: .nan}": "max_miss_rate",
    "requirement: {deadline: 1ms, max_miss_rate: 1e9999999999%}": "max_miss_rate",
    f"profile: ./{HUGE}": "cannot read",
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def answers(*paths):
    command = [sys.executable, "-c", PLAN, *paths]
    done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def saved(path, text):
    path.write_text(f"count: 1\n{text}")
    return path


@pytest.mark.parametrize("name", TOO_MUCH)
def test_too_much_is_refused_by_its_limit(tmp_path, name):
    text, limit = TOO_MUCH[name]
    assert limit in answers(saved(tmp_path / "a.yml", text))[0]


def test_huge_numbers_are_refused(tmp_path):
    paths = [saved(tmp_path / f"{n}.yml", text) for n, text in enumerate(TOO_BIG)]
    for answer, message in zip(answers(*paths), TOO_BIG.values(), strict=True):
        assert message in answer


def test_aliases_and_repeats_cannot_exhaust_the_planner():
    cases = Path(__file__).with_name("cases")
    paths = [*cases.glob("alias-*.yml"), cases / "cells-x-repeats.yml"]
    assert ["limit" in answer for answer in answers(*paths)] == [True] * 5
