"""The kernel and its arguments as the running system shows them."""

from __future__ import annotations

from jitterlab.common import built, cpulists
from jitterlab.common.errors import InputError
from jitterlab.common.messages.tuning import Reading, State
from jitterlab.host.boot import hazards
from jitterlab.host.boot.plan import BootPlan


def read(plan: BootPlan) -> list[Reading]:
    cmdline = plan.machine.cmdline
    found = _kernel(plan) + [_argument(plan, word, cmdline) for word in plan.arguments]
    wanted = {word.partition("=")[0] for word in plan.arguments}
    for word in plan.journal.stale_words(cmdline, plan.arguments):
        name, value = _split(word)
        if name not in wanted:
            found.append(_reading(f"cmdline.{name}", None, value, "reboot-needed"))
    return found


def _kernel(plan: BootPlan) -> list[Reading]:
    if not plan.kernel:
        return []
    machine = plan.machine
    found = "rt" if machine.realtime else "stock"
    own = plan.journal.own_release if plan.package_files else None
    if own and found == "rt" and own != machine.release and not built.is_built(own):
        return [_reading("kernel", own, machine.release, "reboot-needed")]
    state: State = "applied" if found == plan.kernel else "reboot-needed"
    return [_reading("kernel", plan.kernel, found, state)]


def _argument(plan: BootPlan, word: str, cmdline: list[str]) -> Reading:
    name, wanted = _split(word)
    if word not in cmdline:
        others = [value for key, value in map(_split, cmdline) if key == name]
        return _reading(f"cmdline.{name}", wanted, others[-1] if others else None, "reboot-needed")
    reading = _reading(f"cmdline.{name}", wanted, wanted, "applied")
    if name in ("isolcpus", "nohz_full"):
        return _isolation(plan, name, reading)
    if note := hazards.of_argument(plan.machine, word, cmdline):
        reading["note"] = note
    return reading


def _isolation(plan: BootPlan, name: str, reading: Reading) -> Reading:
    """The kernel ignores these without a word, so being on the command line proves nothing."""
    wanted = str(reading["wanted"])
    flags, listed = cpulists.split_flags(wanted) if name == "isolcpus" else ([], wanted)
    try:
        cpus = cpulists.parse_argument(listed, plan.machine.last_cpu)
    except InputError as error:
        return {**reading, "state": "drifted", "found": None, "note": str(error)}
    if not cpus:
        return {**reading, "state": "drifted", "found": None, "note": "it names no CPU"}
    if "domain" not in flags and "nohz" in flags:
        name = "nohz_full"
    elif "domain" not in flags and "managed_irq" in flags:  # No file shows this one.
        return reading
    file = "/sys/devices/system/cpu/" + ("isolated" if name == "isolcpus" else name)
    if not plan.machine.path(file).exists():
        note = f"this kernel has no {name}"
        return {**reading, "state": "unsupported", "found": None, "note": note}
    listed = plan.machine.read(file).replace("(null)", "").strip()
    if cpulists.parse_list(listed) == cpus:
        return reading
    note = f"the kernel did not take it; see {file}"
    return {**reading, "state": "drifted", "found": listed, "note": note}


def _split(word: str) -> tuple[str, str | bool]:
    name, equals, value = word.partition("=")
    return name, value if equals else True


def _reading(name: str, wanted: object, found: object, state: State) -> Reading:
    return {"name": name, "wanted": wanted, "found": found, "state": state}
