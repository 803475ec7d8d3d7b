"""An axis must reach its cells, and its levels must differ in what the hosts do."""

import re

import pytest

from jitterlab.errors import InputError
from jitterlab.plan.planner import plan_experiment

CYCLE = "probe: {mode: cycle}\n"
UNUSED = "loads: {a: {parameters: {n: 1}, jobs: [{tool: command, args: prog}]}}\nload: a\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("client: {probe: {size: 100}}\nmatrix: {size: [64]}", "'size' is overridden"),
        ("server: {load: cpu}\nmatrix: {load: [idle, cpu, rx-traffic]}", "by server.load"),
        ("server: {load: idle}\nmatrix: {load: [cpu+rx-traffic]}", "by server.load"),
        ("settings: {probe.priority: 9}\nmatrix: {priority: [1, 2]}", "by settings.probe.priority"),
        (CYCLE + "client: {profile: fifo}\nmatrix: {profile: [rt]}", "the client's own profile"),
        (CYCLE + "client: {settings: {irq_cpu: 0}}\nmatrix: {settings.irq_cpu: 1}", "overridden"),
        ("matrix: {size: [64, 99], probe.size: [100]}", "overridden by axis"),
        ("matrix: {cpu: [0], settings.probe.cpu: [1]}", "'cpu' is overridden by axis"),
        ("matrix: {duration: [1s], count: [5]}", "overridden by axis"),
        ("matrix: {load: [{name: cpu, workers: 1}], load.workers: 2}", "by axis 'load.workers'"),
        ("matrix: [{size: 99}, {size: 64, client.size: 100}]", "'size' is overridden"),
        ("matrix: {server.size: [64, 100]}", "the server has no use for size"),
        ("matrix: {sleep: [relative]}", "mode 'ping' has no use for sleep"),
        ("matrix: {transport: [gpio], size: [64, 99]}", "transport 'gpio' has no use for size"),
        (CYCLE + "matrix: {transport: [udp, tcp]}", "mode 'cycle' has no use for transport"),
        (CYCLE + "matrix: {server.cpu: [0, 1]}", "the server has no part"),
        (CYCLE + "server: {load: cpu}\nmatrix: {server.cpu: [0, 1]}", "the server runs no probe"),
        ("matrix: {settings.qdisc.delta: [1us, 2us]}", "needs qdisc: etf"),
        ("matrix: {period: [1ms, 2ms, 1000us]}", "'period' changes no cell between"),
        ("matrix: {trace.buffer_kb: [64, 128]}", "'trace.buffer_kb' changes no cell"),
        (UNUSED + "matrix: {load.n: [1, 2]}", "'load.n' changes no cell"),
        ("probe: {priority: 5}\nmatrix: {profile: [as-found, fifo]}", "the experiment overrides"),
        ("probe: {mode: cycle, devices: 5}", "probe.devices needs transport ethercat"),
        ("probe: {mode: command, command: a}\nmatrix: {lock_memory: [true]}", "to the program"),
        ("probe: {lines: [1, 2]}", "probe.lines needs transport gpio"),
    ],
)
def test_a_false_label_is_refused(cells, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        cells(text)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("matrix: {mode: [ping, cycle], size: [64, 500, 1400]}", 6),
        ("matrix: {mode: [ping, cycle, cyclictest], sleep: [absolute, relative]}", 6),
        ("matrix: {mode: [ping, cycle], transport: [udp, tcp], server.cpu: [0, 1]}", 8),
        ("matrix: [{mode: ping, size: [64, 99]}, {mode: cycle, size: [64, 99]}]", 4),
        ("matrix: {transport: [udp, xdp], xdp_mode: [native, generic]}", 4),
        ("probe: {xdp_mode: generic}\nmatrix: {transport: [udp, xdp]}", 2),
        ("matrix: {settings.qdisc: [prio, etf], settings.qdisc.delta: [1us, 2us]}", 4),
        ("server: {load: idle}\nmatrix: {load: [idle, stress]}", 2),
        ("server: {probe: {priority: 5}}\nmatrix: {priority: [10, 80]}", 2),
        ("probe: {size: 100}\nprofile: fifo\nmatrix: {size: [64], priority: [1, 2]}", 2),
        ("matrix: {profile: [null, as-found]}", 2),
        (CYCLE + "matrix: {busy_poll: off}", 1),
    ],
)
def test_an_axis_may_idle_in_some_cells(cells, text, count):
    assert len({cell.id for cell in cells(text)}) == count


def test_a_replaced_length_is_no_longer_an_axis(tmp_path):
    (tmp_path / "a.yml").write_text("matrix: {duration: [1s, 1h], size: [64, 99]}")
    found = plan_experiment(str(tmp_path / "a.yml"), "2s").cells
    assert [cell.factors for cell in found] == [{"size": 64}, {"size": 99}]
