"""One finding of an audit. It is a hypothesis, which only a measurement confirms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Severity = Literal["high", "medium", "low", "unknown"]
SEVERITIES: tuple[Severity, ...] = ("high", "medium", "low", "unknown")


@dataclass(frozen=True)
class AuditFinding:
    code: str
    severity: Severity
    read: str
    why: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Of the catalog: what addresses it."""
    remedy: str = ""
    """What to do where no setting does."""
    interface: str | None = None


@dataclass(frozen=True)
class AuditRule:
    code: str
    severity: Severity
    subject: str
    why: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    remedy: str = ""

    def __call__(
        self, value: object, is_bad: object, read: str, **own: Any
    ) -> Iterator[AuditFinding]:
        """Nothing if it is fine. A ``value`` of None could not be read, and so is never fine."""
        advice = {"settings": self.settings, "remedy": self.remedy, **own}
        if value is None:
            unread = f"{self.subject}: cannot be read here"
            yield AuditFinding(self.code, "unknown", unread, self.why, **advice)
        elif is_bad:
            yield AuditFinding(
                self.code, self.severity, f"{self.subject}: {read}", self.why, **advice
            )
