"""What the hosts' proofs show: a change within one run, or a difference between two runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Final, NamedTuple

from jitterlab.common.messages.proof import Proof
from jitterlab.store.record import RunRecord

_MUST_NOT_CHANGE: Final = ("kernel", "cmdline", "cpus", "sysctls", "qdiscs")
_HOW_IT_BOOTED = ("BOOT_IMAGE", "initrd", "panic", "jitterlab.trial")
"""Arguments that tell a trial boot from a later boot of the same system."""
_NAMES_THE_HOST = ("root", "resume", "resume_offset", "ip", "BOOTIF", "nfsroot", "cryptdevice")
_NAMES_THE_HOST_ENDINGS = ("uuid", "addr", "address", "serial", "hostname", ".lv", "machine_id")


class _Groups(NamedTuple):
    boot: str
    host: str
    other: str


REMOVED_ARGUMENTS = _Groups("removed.boot", "removed.host", "removed")
"""In a shared copy, each stands for the removed arguments of its group, and counts as they did."""


def mismatches(proof: Proof) -> Iterator[str]:
    """Settings that were not as asked for, and what changed while the host measured."""
    before, after = proof.get("before"), proof.get("after")
    for observed in filter(None, (before, after)):
        for reading in observed.get("settings", []):
            if reading.get("state") in ("drifted", "reboot-needed"):
                yield (
                    f"{reading['name']} is {reading['state']}: "
                    f"wanted {reading['wanted']}, found {reading['found']}"
                )
    if before and after:
        for name in _MUST_NOT_CHANGE:
            if name in before and name in after and before[name] != after[name]:
                yield f"{name} changed during the cell: {_change(before[name], after[name])}"


def link_change(proof: Proof) -> Iterator[str]:
    before, after = ((seen or {}).get("link") for seen in (proof.get("before"), proof.get("after")))
    if before is not None and after is not None and before != after:
        yield f"the link went down or changed: {_change(before, after)}"


def resets_link(requested: Mapping[str, Any]) -> bool:
    """Some drivers reset the link whenever an XDP program comes or goes."""
    ends = (requested.get(end) or {} for end in ("probe", "responder"))
    return any(end.get("transport") == "xdp" for end in ends)


def _change(before: Any, after: Any) -> str:
    if not isinstance(before, dict):
        return f"{before} became {after}"
    changed = [key for key in before | after if before.get(key) != after.get(key)]
    return ", ".join(f"{key} {before.get(key)} became {after.get(key)}" for key in changed)


@dataclass(frozen=True)
class System:
    """What a host must keep from one repeat to the next. None where the proof does not say."""

    host: str | None
    cpu_model: str | None
    cpu_count: int | None
    virtual: bool | None
    release: str | None
    build: str | None
    arguments: frozenset[str] | None
    files: tuple[tuple[str, str], ...]
    """The path and hash of what ran in the probe's place, then of the files that it was given."""
    bios: str | None
    microcode: str | None

    @staticmethod
    def of(proof: Proof) -> System:
        machine, observed = proof.get("machine") or {}, proof.get("before") or {}
        kernel, cmdline = observed.get("kernel") or {}, observed.get("cmdline")
        if isinstance(kernel, str):  # An imported file names only the release.
            kernel = {"release": kernel}
        words = [w for w in (cmdline or "").split() if argument_group(w) != REMOVED_ARGUMENTS.boot]
        program = proof.get("program")
        return System(
            host=proof.get("host"),
            cpu_model=machine.get("cpu_model"),
            cpu_count=machine.get("cpu_count"),
            virtual=machine.get("virtual"),
            release=kernel.get("release"),
            build=kernel.get("version"),
            arguments=None if cmdline is None else frozenset(words),
            bios=(proof.get("versions") or {}).get("bios"),
            microcode=(proof.get("versions") or {}).get("microcode"),
            files=tuple(program.get("sha256", {}).items() if program else ()),
        )

    def differences(self, other: System, same_host: bool = True) -> list[str]:
        """``same_host`` is false for two benches, which need only be alike."""
        pairs: dict[str, tuple[object, object]] = {
            "machine": (self.host, other.host) if same_host else (None, None),
            "machine's CPU": (self.cpu_model, other.cpu_model),
            "machine's CPU count": (self.cpu_count, other.cpu_count),
            "machine's being virtual": (self.virtual, other.virtual),
            "BIOS": (self.bios, other.bios),
            "microcode": (self.microcode, other.microcode),
            "kernel": (self.release, other.release),
        }
        if self.release == other.release:
            pairs["kernel's build"] = (self.build, other.build)
        if self.arguments is not None and other.arguments is not None:
            ours, theirs = self.arguments - other.arguments, other.arguments - self.arguments
            pairs["command line"] = (_with(ours, same_host), _with(theirs, same_host))
        if self.files and other.files:
            pairs["program"] = (self.files[0][1][:12], other.files[0][1][:12])
            given = dict(other.files[1:])
            for path, digest in self.files[1:]:
                pairs[f"file {path}"] = (digest[:12], given.get(path, digest)[:12])
        return [
            f"{name}: {one} and {two}"
            for name, (one, two) in pairs.items()
            if None not in (one, two) and one != two
        ]


def system_differences(records: Sequence[RunRecord]) -> list[str]:
    """Between the systems that each role ran on."""
    systems = dict.fromkeys(
        (role, record.bench, System.of(proof))
        for record in records
        for role, proof in record.proof.items()
    )
    found = (
        f"the {role}'s {difference}"
        for (role, bench, one), (other_role, other_bench, other) in combinations(systems, 2)
        if role == other_role
        for difference in one.differences(other, same_host=bench == other_bench)
    )
    return list(dict.fromkeys(found))


def argument_group(word: str) -> str:
    """Whether a boot argument may differ between boots, between hosts, or not at all."""
    name = word.partition("=")[0]
    if name in REMOVED_ARGUMENTS:
        return name
    if name in _HOW_IT_BOOTED:
        return REMOVED_ARGUMENTS.boot
    if name in _NAMES_THE_HOST or name.endswith(_NAMES_THE_HOST_ENDINGS):
        return REMOVED_ARGUMENTS.host
    return REMOVED_ARGUMENTS.other


def _with(arguments: frozenset[str], same_host: bool) -> str:
    words = sorted(w for w in arguments if same_host or argument_group(w) != REMOVED_ARGUMENTS.host)
    return f"with {' '.join(words)}" if words else "without"
