"""Settings, together with what they mean on this host."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from jitterlab.common.catalog.settings import host_wide
from jitterlab.common.messages.tuning import TuningContext
from jitterlab.host.tuning import cpus
from jitterlab.host.tuning.burst import Burst


class Target:
    def __init__(
        self, settings: Mapping[str, Any], context: TuningContext, stored: bool = False
    ) -> None:
        self.stored = stored
        """A host can always return to what it has, even with a name that is now found misspelt."""
        self.settings = host_wide(settings)
        self.probe_cpu = settings.get("probe.cpu")
        self.context = context
        self.interface: str | None = context.get("interface")
        self.peer: str | None = context.get("peer_address")
        self.burst: Burst | None = None
        """What a burst on the link showed. ``survey`` fills in this and the next."""
        self.steered = False
        """Whether the card took ``nic.steering``."""

    @cached_property
    def layout(self) -> cpus.Layout:
        return cpus.layout(self.context.get("isolated_cpus"), self.context.get("housekeeping_cpus"))

    def get(self, name: str, default: Any = None) -> Any:
        return self.settings.get(name, default)

    def under(self, prefix: str) -> dict[str, Any]:
        """The settings of one family, such as ``sysctl.``, by the rest of their name."""
        return {k[len(prefix) :]: v for k, v in self.settings.items() if k.startswith(prefix)}

    def cpus(self, name: str) -> list[int]:
        return self.layout.resolve(name, self.settings[name])

    def cmdline(self) -> list[str]:
        """The kernel's arguments, with ``isolated`` and ``housekeeping`` spelt out."""
        return [
            name if value is True else f"{name}={self._spell(f'cmdline.{name}', str(value))}"
            for name, value in sorted(self.under("cmdline.").items())
        ]

    def _spell(self, what: str, value: str) -> str:
        return ",".join(
            cpus.format_list(self.layout.resolve(what, word)) if word in cpus.GROUPS else word
            for word in value.split(",")
        )
