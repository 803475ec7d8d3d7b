"""The page's words, and the order of its figures and tables."""

from jitterlab.studies.study import Section

QUESTION = "Which tuning keeps a 1 ms control loop on time?"
METHOD = (
    "It timed a robot's EtherCAT loop under each combination of priority (P), locked memory (M) "
    "and a shielded CPU (C), and with a sleep that ends in a spin (S). The overshoot is the period "
    "less 1 ms, and `+pin` is a loop pinned to a CPU that is not shielded."
)
SECTIONS = [
    Section(
        "Under load",
        "Compare the steps from one tuning to the next, more than the heights: the paper's load, "
        "kernel and ten-minute runs are its own. The histograms share their bins.",
        ["overshoot", "figure-8"],
        ["figure-8"],
    ),
    Section(
        "Idle",
        "A period of 1,000 µs is perfect. The loop sleeps for a relative time, as the paper's did, "
        "so no period is shorter.",
        ["figure-7"],
        ["figure-7"],
    ),
    Section(
        "The reaction",
        "The cycles from an event at a device to the command that answers it. A process plays the "
        "devices, and each reply that it sends late adds a cycle.",
        tables=["reactions"],
    ),
]
