"""The qdiscs and offloads that a profile can name."""

from __future__ import annotations

PRIORITY = 4
"""The socket priority that reaches a qdisc's first class."""
TIMED_PRIORITY = 3
"""The socket priority of the class that etf and taprio hold until a launch time."""
TIMED_QDISCS = ("etf", "taprio")
QDISCS = {
    "mqprio": (),
    "prio": ("qdisc.bulk_rate",),
    "cbs": ("qdisc.reserved_rate",),
    "etf": ("qdisc.delta",),
    "taprio": ("qdisc.cycle", "qdisc.window"),
}
"""Each qdisc with its parameters."""
QDISCS_OF_PARAMETER: dict[str, tuple[str, ...]] = {
    **{name: (kind,) for kind, names in QDISCS.items() for name in names},
    "qdisc.offload": TIMED_QDISCS,
}

OFFLOADS = {
    "rx": "rx-checksumming",
    "tx": "tx-checksumming",
    "sg": "scatter-gather",
    "tso": "tcp-segmentation-offload",
    "gso": "generic-segmentation-offload",
    "gro": "generic-receive-offload",
    "lro": "large-receive-offload",
    "rxvlan": "rx-vlan-offload",
    "txvlan": "tx-vlan-offload",
    "rxhash": "receive-hashing",
    "ntuple": "ntuple-filters",
}
"""The name that ``ethtool -K`` takes, and the one that ``ethtool -k`` prints."""
