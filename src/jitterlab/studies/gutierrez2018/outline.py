"""The page's words, and the order of its figures and tables."""

from jitterlab.studies.study import Section

QUESTION = "Which tuning keeps a UDP round trip inside 1 ms?"
METHOD = (
    "It sent 500 bytes every millisecond between two boards, on a stock kernel and under three "
    "tunings of an RT kernel. A per-process variant asks the same question of priority, locked "
    "memory and pinning alone, and its p99 takes a missing slot as the slowest."
)
SECTIONS = [
    Section(
        "The worst case",
        "A tuning keeps the deadline only if bar and star are both under the line. The star is the "
        "longest gap, which also counts a client that woke late. A maximum grows with the length "
        "of the run, and the paper's had 600,000 samples.",
        ["maxima"],
        ["table-1", "table-2", "table-3", "table-4", "other-profiles", "baseline"],
    ),
    Section(
        "The distributions",
        "The panels share their bins. A slot that was skipped has no sample, so read each curve "
        "with its missing slots. On the local lab, pinning puts both ends on one CPU, which spares "
        "waking a second; two machines cannot gain that. The paper's samples are not published.",
        ["figure-3"],
    ),
    Section(
        "Periodic interference",
        "The paper traced a recurring delay to the server's 10 ms tick. Here each idle run's "
        "spectrum is searched for a line that stands out.",
        ["figure-4"],
        ["interference"],
    ),
    Section(
        "Receive work and ksoftirqd",
        "At 200 Mbit/s the paper saw the traffic handled by `ksoftirqd`, which any real-time task "
        "can preempt. This is that thread's share of the time in the `NET_RX` softirq.",
        tables=["ksoftirqd"],
    ),
]
