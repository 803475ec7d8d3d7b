"""The page's words, and the order of its figures and tables."""

from jitterlab.studies.study import Section

QUESTION = "What do the socket type and the operating system add to a round trip?"
METHOD = "It timed 10,000 round trips for three socket types and seven payloads, on four systems."
SECTIONS = [
    Section(
        "By socket type and payload",
        "The distance between the curves is what a socket type costs, and their slope is mostly "
        "the wire, which a virtual link lacks. At 1,500 bytes UDP and TCP need two frames.",
        ["figure-3", "figure-4", "figure-5", "figure-6"],
        ["table-1", "table-2", "table-3", "table-4"],
    ),
    Section(
        "Spikes",
        "The means above leave out the slowest 0.1%. These are all the round trips.",
        ["figure-7"],
        ["extremes"],
    ),
    Section(
        "The stack and the wire",
        "The stack's time is half the round trip less the time on the wire. The paper takes each "
        "gigabit frame to last at least 512 bytes, which is so only at half duplex. Both models "
        "are drawn, and the published curves are worked out from the paper's tables.",
        ["figure-8", "figure-9"],
        ["stack"],
    ),
]
