"""A lab for real-time Linux latency. The analysis functions are imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from jitterlab._version import __version__

if TYPE_CHECKING:
    from jitterlab.api import (
        accounting,
        check,
        compare,
        explain,
        parts,
        rank,
        samples,
        summary,
        write_report,
    )
    from jitterlab.report.notebook import (
        plot_histogram,
        plot_overview,
        plot_parts,
        plot_tail,
        plot_time,
    )

__all__ = [
    "__version__",
    "accounting",
    "check",
    "compare",
    "explain",
    "parts",
    "plot_histogram",
    "plot_overview",
    "plot_parts",
    "plot_tail",
    "plot_time",
    "rank",
    "samples",
    "summary",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'jitterlab' has no attribute '{name}'")
    module = "jitterlab.report.notebook" if name.startswith("plot_") else "jitterlab.api"
    return getattr(import_module(module), name)


def __dir__() -> list[str]:
    return __all__
