"""A knob is one thing in the running kernel that can be read, written and put back."""

from __future__ import annotations

import errno
import json
import re
from typing import Any, ClassVar, NamedTuple

from jitterlab.common.errors import LabError
from jitterlab.host.tuning import cpus, system

_OFF, _ON = ("0", "n", "no", "off", "false"), ("1", "y", "yes", "on", "true")
_SWITCHES = {"N": _OFF, "false": _OFF, "Y": _ON, "true": _ON}


class Unsupported(LabError):
    """The host has no such knob, or will not let it be turned."""


class Knob:
    """Known by its class and arguments alone, so that the journal can make it again."""

    essential: ClassVar[bool] = False
    """A refusal to turn it is a failure, and not merely ``unsupported``."""
    _kinds: ClassVar[dict[str, type[Knob]]] = {}

    def __init_subclass__(cls) -> None:
        Knob._kinds[cls.__name__] = cls

    def __init__(self, subject: str, detail: str = "") -> None:
        self.subject = subject
        self.detail = detail

    @property
    def key(self) -> str:
        return json.dumps([type(self).__name__, self.subject, self.detail])

    @staticmethod
    def from_key(key: str) -> Knob:
        kind, subject, detail = json.loads(key)
        return Knob._kinds[kind](subject, detail)

    @property
    def label(self) -> str:
        """Tells this knob from the others of its setting."""
        return self.subject

    def read(self) -> Any:
        raise NotImplementedError

    def write(self, value: Any) -> Any:
        """Turn the knob. What is returned comes back to ``holds`` as the receipt."""
        raise NotImplementedError

    def holds(self, value: Any, receipt: Any) -> bool:
        return bool(self.read() == value)

    def save(self) -> Any:
        """What ``undo`` needs to bring back the present state."""
        return self.read()

    def undo(self, saved: Any) -> None:
        if self.read() != saved:
            self.write(saved)


class Want(NamedTuple):
    setting: str
    knob: Knob
    value: Any = None
    best_effort: bool = False
    """The setting counts as applied even if this knob is refused; the reading names it."""


class Missing(Knob):
    """Stands for a knob that the host lacks. Its subject says why."""

    def read(self) -> Any:
        raise Unsupported(self.subject)


class File(Knob):
    """A value in ``/proc`` or ``/sys``."""

    _REFUSALS: ClassVar[tuple[int, ...]] = (
        errno.ENOENT,
        errno.EPERM,
        errno.EACCES,
        errno.EROFS,
        errno.EOPNOTSUPP,
    )

    def read(self) -> Any:
        text = system.read(self.subject)
        if text is None:
            raise Unsupported(f"{self.subject} is absent or unreadable")
        text = " ".join(text.split())
        return (marked_choice(text) or text) if self.subject.startswith("/sys/") else text

    def holds(self, value: Any, receipt: Any) -> bool:
        found = self.read()
        return bool(found == value) or (self.subject.startswith("/sys/") and _echoes(found, value))

    def write(self, value: Any) -> Any:
        try:
            system.write(self.subject, value)
        except OSError as error:
            kind = Unsupported if error.errno in self._REFUSALS else LabError
            raise kind(
                f"the kernel refuses '{value}' in {self.subject}: {error.strerror}"
            ) from None


def marked_choice(text: str) -> str | None:
    """The word in force in ``always [madvise] never``, or in ``none (voluntary) full``."""
    marked = re.findall(r"\[(\S+)\]", text) or re.findall(r"\((\w+)\)", text)
    return marked[0] if len(marked) == 1 and text != "(null)" else None


def _echoes(found: str, written: str) -> bool:
    """Whether sysfs shows the same value in its own spelling: a switch, or a padded mask."""
    if found in _SWITCHES:
        return written.lower() in _SWITCHES[found]
    padded = re.fullmatch(r"[0-9a-f]+(,[0-9a-f]{8})*", found)
    return bool(padded) and re.sub("^[0,]+", "", found) == re.sub("^[0,]+", "", written.lower())


class MaskFile(File):
    """A hexadecimal CPU mask, read and written as a CPU list."""

    def read(self) -> Any:
        return cpus.format_list(cpus.parse_mask(super().read()))

    def write(self, value: Any) -> Any:
        super().write(cpus.format_mask(cpus.parse_list(value)))

    def holds(self, value: Any, receipt: Any) -> bool:
        return bool(self.read() == value)
