"""What the tasks of one playbook run share.

Ansible runs each task in a fresh process, so the session lives in a private temporary folder.
That also keeps the campaign's token out of Ansible's variables and logs.
"""

from __future__ import annotations

import pickle
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from jitterlab.common.messages.campaign import Survey
from jitterlab.common.messages.ports import Firewall
from jitterlab.plan.benches import Bench
from jitterlab.plan.planner import Plan
from jitterlab.plan.schedule import Slot, Stage
from jitterlab.store.campaign import campaign_dir
from jitterlab.store.incoming import Incoming

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Note(Generic[_Value]):
    """A kind of fact about a host. Notes tie the hosts of a bench together."""

    name: str


SURVEY = Note[Survey]("survey")
"""The host is claimed."""
TUNED = Note[bool]("tuned")
STANDING = Note[int]("standing")
"""The stage for which its runner waits for the client's."""
ACTIVE = Note[bool]("active")
"""A runner may be measuring, so hands off."""
DUE = Note[bool]("due")
"""The bench has runs to collect."""
COLLECTED = Note[bool]("collected")
"""The host has none left. The value says whether the campaign still held it."""
LISTENING = Note[bool]("listening")
"""The host answers on its ports, for their trial."""
FIREWALL = Note[Firewall]("firewall")
HALT = Note[str]("halt")
"""The failure with which the client's runner ended. A power cycle may mend it."""
CYCLED = Note[bool]("cycled")
"""The host hung in this round of a stage, and its power was cycled."""
CYCLES = Note[int]("cycles")
"""How often that has happened in all."""
FAILURE = Note[str]("failure")
"""Why the bench takes no new work."""


class Attempt(NamedTuple):
    """A slot with the name of the run that is to fill it."""

    run: str
    slot: Slot


@dataclass
class Session:
    folder: Path
    data_dir: Path
    name: str
    benches: dict[str, Bench]
    controller: int
    """The playbook's process."""
    lab: str = "hardware"
    plan: Plan | None = None
    """None in a session that only stops a campaign."""
    campaign: dict[str, Any] = field(default_factory=dict)
    stages: list[Stage] = field(default_factory=list)
    attempts: dict[str, list[list[Attempt]]] = field(default_factory=dict)
    """By bench and stage."""
    retry_of: dict[str, list[str]] = field(default_factory=dict)
    """By run: the spoilt attempts that it replaces."""
    token: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)

    @staticmethod
    def load(folder: Path) -> Session:
        session: Session = pickle.loads((folder / "session").read_bytes())
        return session

    def save(self) -> None:
        (self.folder / "session").write_bytes(pickle.dumps(self))

    @property
    def raw(self) -> Path:
        return campaign_dir(self.data_dir, self.name)

    @property
    def incoming(self) -> Incoming:
        return Incoming(self.data_dir, self.name)

    def note(self, kind: Note[_Value], bench: str, role: str, value: _Value | None) -> None:
        """Leave a fact about one host for later tasks. None takes it back."""
        draft = self.folder / f".{kind.name}@{bench}@{role}"
        draft.write_bytes(pickle.dumps(value))
        draft.replace(draft.with_name(draft.name[1:]))

    def notes(self, kind: Note[_Value], bench: str) -> dict[str, _Value]:
        """The facts of one kind about a bench, by role."""
        paths = sorted(self.folder.glob(f"{kind.name}@{bench}@*"))
        found = {path.name.rpartition("@")[2]: pickle.loads(path.read_bytes()) for path in paths}
        return {role: value for role, value in found.items() if value is not None}

    def in_order(self, bench: str) -> bool:
        """Whether every host of a bench has been claimed, and none has failed."""
        claimed = self.notes(SURVEY, bench).keys() == self.benches[bench].hosts.keys()
        return claimed and not self.notes(FAILURE, bench)
