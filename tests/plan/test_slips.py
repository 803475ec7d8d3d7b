"""A slip is refused by name or read as it was meant. It never changes the plan silently."""

import pickle
import re
from pathlib import Path

import pytest

from jitterlab.common.units import parse_duration, parse_share
from jitterlab.errors import InputError
from jitterlab.plan.overrides import override_warnings, repeats_of
from jitterlab.plan.planner import plan_experiment
from jitterlab.plan.profiles import load_profile
from jitterlab.report.formats import as_yaml

CASES = Path(__file__).with_name("cases")
REFUSALS = {
    "alias-description": "limit of 25,000 values",
    "alias-matrix": "limit of 25,000 values",
    "alias-merge": "limit of 20 levels",
    "alias-self": "contains itself",
    "cells-x-repeats": "limit of 100,000 runs",
    "decimal-comma": "period: the comma splits '0,5ms' in two; a number takes a decimal point",
    "idle-axis": "axis 'size' changes no cell: mode 'cycle'",
    "no-space": "put a space after the colon, as in 'size: 500'",
    "period-too-short": "period must be 0 or at least 1us",
    "retyped": "cmdline.threadirqs: a bare no",
    "shadowed-load": "axis 'load' is overridden by server.load",
    "shadowed-size": "axis 'size' is overridden by the client's own probe.size",
    "work-over-period": "work must be shorter than the period",
    "xdp-mode-with-udp": "xdp_mode needs transport xdp",
}


def load(args, more=""):
    return f"loads: {{a: {{jobs: [{{tool: command, args: {args}}}]{more}}}}}\n"


def arguments(cell):
    return cell.requested["loads"][0]["args"]


@pytest.mark.parametrize("name", sorted(path.stem for path in CASES.glob("*.yml")))
def test_each_case_is_refused_with_its_cause(name):
    with pytest.raises(InputError, match=re.escape(REFUSALS[name])):
        plan_experiment(str(CASES / f"{name}.yml"))


def test_following_the_advice_keeps_every_word_as_typed(tmp_path):
    (tmp_path / "a.yml").write_text((CASES / "retyped.yml").read_text().replace(" no", ' "no"'))
    (cell,) = pickle.loads(pickle.dumps(plan_experiment(str(tmp_path / "a.yml")))).cells
    assert arguments(cell) == ["prog", "--version", "1.10", "--id", "010", "--reg", "0x60"]
    assert cell.requested["settings"]["client"] == {"cmdline.threadirqs": "no"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("probe: {priority:80}", "as in 'priority: 80'"),
        ("probe:\n  priority:80", "as in 'priority: 80'"),
        ("probe:\n  priority:80\n  size: 100", "as in 'priority: 80'"),
        ("repeats:3\nload: idle", "as in 'repeats: 3'"),
        ("settings: {cmdline.isolcpus:3}", "as in 'cmdline.isolcpus: 3'"),
        ("matrix: {size:[64, 100]}", "size"),
        ("load: {name: cpu, workers:2}", "as in 'workers: 2'"),
        ("probe:\n  period: 0,5ms", "decimal point"),
        ("requirement: {deadline: 1ms, max_miss_rate: 0,01}", "max_miss_rate: the comma"),
        ("requirement:\n  deadline: 1ms\n  max_miss_rate: 0,1%", "decimal point"),
        ("matrix: {period: [0,5ms, 1ms]}", "period: '0,5ms' may be one value"),
        ("matrix: {work: [0,5us]}", "may be one value"),
        ("matrix: {count: [1,500, 2,500]}", "may be one value"),
        ("matrix: {priority: [10,050]}", "may be one value"),
        ("load: tx-traffic\nmatrix: {load.rate: [1,5M]}", "may be one value"),
        ("load: tx-traffic\nmatrix: {load.min_share: [0,1, 0.8]}", "may be one value"),
        ("repeats: 1.000", "may be 1 or 1000"),
        ("settings: {cmdline.isolcpus: domain,isolated}", "quote a value that holds a comma"),
        (load("[taskset, -c, 2,3, prog]"), "'2,3' may be one value; quote it"),
        (load("[prog, {scratch}]"), 'a placeholder needs quotes: "{scratch}"'),
        ("probe:\n  mode: command\n  command:\n    - prog\n     - -v", "indented into"),
        ("probe: {priority: }", "line 2: 'priority' has no value"),
        ("probe: {lock_memory}", "'lock_memory' has no value"),
        ("profile:", "'profile' has no value"),
        ("server:\nload: stress", "'server' has no value"),
        ("matrix:\n  priority:\n    - 80\n    -\n", "an item has no value"),
        ("probe: {priority: 80, priority: 10}", "duplicate key 'priority'"),
        ("probe: {<<: {size: 99}, cpu: 0, cpu: 1}", "duplicate key 'cpu'"),
        ("probe: {priority: 80}\nsettings: {probe.priority: 10}", "priority is set twice"),
        ("settings: {nic.vlan_priority_map: '4:6 4:5'}", "there twice"),
        ("load: cpu+cpu", "names a load twice"),
        ("settings: {cmdline.threadirqs: off}", "a bare off"),
        ("matrix: {settings.cmdline.nosmt: [No, Yes]}", "a bare No"),
        ("settings: {cmdline.mitigations: no}", "a bare no"),
        ("settings: {sysctl.kernel.timer_migration: off}", "write 1, 0"),
        ("settings: {sysctl.kernel.printk_delay: 010}", "octal"),
        ("settle: 1:30", "'1:30' is not a duration"),
        ("repeats: 1:30", "valid integer"),
        ("probe: {priority: !!binary aGk=}", "means nothing here"),
        (load("'prog {x}'", ", parameters: {x: null}") + "load: a", "'x' needs a number or a text"),
    ],
)
def test_a_slip_is_named(cells, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        cells(text)


WORDS = "1.10 010 0x60 0o17 1e3 1_000 +5 -0 .5 1:30 no On true True null ~ .inf 2024-1-5 0x_ = <<"


def test_arguments_stay_as_typed(cells):
    listed = f"[{', '.join(WORDS.split())}]"
    assert arguments(cells(load(listed) + "load: a")[0]) == WORDS.split()
    assert cells(f"probe: {{mode: command, command: {listed}}}")[0].probe.command == WORDS.split()


def test_a_parameter_stays_as_typed_in_its_argument_and_its_label(cells):
    text = load("'prog {v}'", ", parameters: {v: 0}") + "load: a\n"
    found = cells(text + "matrix: {load.v: [1.1, 1.10, 010, true, True]}")
    assert [arguments(cell)[1] for cell in found] == ["1.1", "1.10", "010", "true", "True"]
    assert [cell.factors["load.v"] for cell in found] == [1.1, "1.10", "010", True, "True"]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("probe: {priority: 010, cpu: 01, size: 0x80}", "probe: {priority: 10, cpu: 1, size: 128}"),
        ("probe: {lock_memory: no, cpu: ~}", "probe: {lock_memory: false}"),
        ("matrix: {size: [0x40,500], cpu: [~, 01]}", "matrix: {size: [64, 500], cpu: [null, 1]}"),
        ("matrix: {lock_memory: [True, FALSE]}", "matrix: {lock_memory: [true, false]}"),
        ("load: {name: tx-traffic, rate: 1e8, min_share: 80%}", "load: tx-traffic"),
        ("load: {name: stressor, workers: 0x2}", "load: {name: stressor, workers: 2}"),
        ("probe: {<<: [{size: 99}, {size: 70, cpu: 0}], cpu: 1}", "probe: {size: 99, cpu: 1}"),
        ("settings: {cmdline.mitigations: off}", "settings: {cmdline.mitigations: 'off'}"),
        ("settings: {cmdline.mask: 0x60}", "settings: {cmdline.mask: '0x60'}"),
        ("settings: {nic.vlan_priority_map: 4:6}", "settings: {nic.vlan_priority_map: '4:6'}"),
        ("settle: 1h30m", "settle: 90m"),
        ("probe:\nsettings:\nmatrix:\ntrace:", ""),
    ],
)
def test_another_spelling_gives_the_same_cells(cells, written, plain):
    assert [cell.id for cell in cells(written)] == [cell.id for cell in cells(plain)]


def test_shares_and_long_durations_in_a_file_and_as_an_override(tmp_path):
    path = tmp_path / "a.yml"
    path.write_text(
        "duration: 1d\nrequirement: {deadline: 1ms, max_miss_rate: 0.1%, confidence: 99 %}"
    )
    plan = plan_experiment(str(path))
    assert plan.requirement == {"deadline_ns": 10**6, "max_miss_rate": 0.001, "confidence": 0.99}
    assert plan.cells[0].measuring_s == 86_400
    assert plan_experiment(str(path), "1h30m").cells[0].measuring_s == 5400
    assert parse_share("1e-3%") == 1e-5


@pytest.mark.parametrize("text", ["1h30", "30m1h", "1m1m", "0,5s", "1:30", "", "9" * 5000 + "s"])
def test_a_doubtful_duration_is_refused(text):
    with pytest.raises(InputError, match="is not a duration"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("settings: {probe.priority:80}", "as in 'probe.priority: 80'"),
        ("settings:\n  irq_priority:", "'irq_priority' has no value"),
        ("extends:", "'extends' has no value"),
        ("settings: {other_irq_cpus: 0,2}", "quote a value that holds a comma"),
        ("settings: {probe.priority: 800}", "probe.priority: should be less than or equal to 99"),
        ("settings:\n  probe.spin: 0,5ms", "decimal point"),
    ],
)
def test_a_slip_in_a_profile_is_named(tmp_path, text, message):
    (tmp_path / "a.yml").write_text(text)
    with pytest.raises(InputError, match=re.escape(message)):
        load_profile(str(tmp_path / "a.yml"))


def test_an_override_that_would_be_lost_is_named():
    assert (
        override_warnings({"duration": "1h", "repeats": "5", "campaign": "c", "benches": {}}) == []
    )
    lost = override_warnings(
        {"seed": "5", "repeat": 2, "duraton": "1h", "_raw_params": "duration:1h"}
    )
    assert [text.split()[1] for text in lost] == ["seed", "repeat", "duraton", "'duration:1h'"]
    with pytest.raises(InputError, match="without spaces"):
        override_warnings({"duration": "1h", "_raw_params": "30m"})


def test_a_written_profile_reads_back(tmp_path):
    settings = {"cmdline.a": "no", "cmdline.b": "010", "cmdline.c": True, "sysctl.a.b": "off"}
    (tmp_path / "a.yml").write_text(as_yaml({"settings": settings}))
    assert load_profile(str(tmp_path / "a.yml")).settings == settings


def test_repeats_can_be_given_on_the_command_line():
    once = plan_experiment("silva2010", repeats=repeats_of({}))
    often = plan_experiment("silva2010", repeats=repeats_of({"repeats": "5"}))
    assert (once.parameters["repeats"], often.parameters["repeats"]) == (1, 5)
    assert often.cells == once.cells
    assert often.hash != once.hash
    with pytest.raises(InputError, match=r"100,?000"):
        plan_experiment("silva2010", repeats=10_000)


@pytest.mark.parametrize("given", ["0", "-1", "five", "2.5", "", "10001", True, None])
def test_repeats_that_are_no_count_are_refused(given):
    with pytest.raises(InputError, match=r"-e.*repeats"):
        repeats_of({"repeats": given})
