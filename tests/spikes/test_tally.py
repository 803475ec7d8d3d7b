"""Hard interrupts' counts from ftrace's histograms, joined with bpftrace's times."""

from jitterlab.host.tracing import tally

HANDLERS = """\
# trigger info: hist:keys=common_cpu,irq,name:vals=hitcount:sort=hitcount:size=8192 [active]

{ common_cpu:          0, irq:          9, name: PCIe PME, a name of over 31 letters   } hitcount:          1
{ common_cpu:          1, irq:         33, name: eth0                                  } hitcount:        100

Totals:
    Hits: 101
"""  # noqa: E501
TIMES = {"sum_ns": 950, "min_ns": 5, "max_ns": 20}


def test_counts_are_exact_and_times_keep_their_own_count():
    vector = "{ common_cpu:          1 } hitcount:          7\n"
    exact = tally.parse(HANDLERS) + tally.parse(vector, "irq_work")
    rows = [
        {"cpu": 1, "name": "eth0", "irq": 33, "count": 95, **TIMES},
        {"cpu": 1, "name": "irq_work", "count": 6},
    ]
    assert tally.recount(rows, exact) == [
        {"cpu": 0, "name": "PCIe PME, a name of over 31 let", "irq": 9, "count": 1},
        {"cpu": 1, "name": "eth0", "irq": 33, "count": 100, "timed": 95, **TIMES},
        {"cpu": 1, "name": "irq_work", "count": 7},
    ]


def test_without_histograms_bpftraces_counts_stand():
    rows = [{"cpu": 1, "name": "eth0", "irq": 33, "count": 95, **TIMES}]
    assert tally.recount(rows, tally.Counts()) == rows
