"""The page's words, and the order of its figures and tables."""

from jitterlab.studies.study import Section


def _figures(numbers: str) -> list[str]:
    return [f"figure-{number}" for number in numbers.split()]


QUESTION = "Do isolated CPUs protect an Ethernet, GPIO or PCIe responder from load?"
METHOD = (
    "It put the interrupt and the responder on housekeeping or isolated CPUs, and loaded the "
    "housekeeping ones. Its results are charts, so only the figures in its prose can be compared."
)
SECTIONS = [
    Section(
        "Beside the thesis",
        "Its sweeps were over 242 stressors, a minute each. Fewer or shorter runs meet "
        "fewer bad cases.",
        tables=["stated"],
    ),
    Section(
        "UDP",
        "Blue has the interrupt on an isolated CPU, and the darker shade the responder. The thesis "
        "found dark blue the lowest. h1 and h3 are hackbench on sockets, h2 and h4 on pipes.",
        _figures("4.11 4.12 4.13"),
        ["udp"],
    ),
    Section("TCP", "The same cells over TCP.", _figures("4.15 4.16 4.17"), ["tcp"]),
    Section(
        "The Ethernet softirq",
        "From kernel accounting on the server. Under h4 the thesis saw the mean delay double and "
        "the highest grow tenfold, on an isolated CPU.",
        _figures("4.19 4.20 A.3 A.4"),
        experiments=["onarheim2024-accounting"],
    ),
    Section(
        "Wake-ups",
        "cyclictest on each kind of CPU. The thesis found an idle, tickless CPU the slower to "
        "wake, and every case better with timer migration off.",
        _figures("4.1 4.2 4.3"),
        ["wake-ups"],
        ["onarheim2024-cyclictest"],
    ),
    Section(
        "GPIO",
        "The responder waits for the line's interrupt, which is always on a housekeeping CPU, or "
        "reads the line every 5 µs. The thesis found polling the steadier.",
        _figures("4.4 A.1 4.5 4.5-mean 4.6 A.2 4.7 4.7-mean"),
        ["gpio"],
        ["onarheim2024-gpio"],
    ),
    Section(
        "PCIe",
        "The probe rings the card's doorbell, and waits for its interrupt or polls. The charts "
        "have the layout of the thesis's, but not its card or driver.",
        _figures("4.31 4.31-mean 4.33 4.33-mean"),
        ["pcie"],
        ["onarheim2024-pcie"],
    ),
    Section(
        "The stressors",
        "Each stress-ng stressor gives one mean and one maximum, with the responder on an isolated "
        "CPU. Both panels share their bins.",
        _figures("4.14 4.18 A.5 4.9 4.10 4.34 4.35"),
        ["stressors", "gpio-stressors", "pcie-stressors"],
        [f"onarheim2024-{device}stressors" for device in ("", "gpio-", "pcie-")],
    ),
]
