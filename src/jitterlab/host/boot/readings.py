"""The kernel and its arguments as the running system shows them."""

from __future__ import annotations

from typing import Any

from jitterlab.common import built
from jitterlab.common.errors import InputError
from jitterlab.host.boot.plan import Plan
from jitterlab.host.tuning.cpus import parse_list

Reading = dict[str, Any]


def read(plan: Plan) -> list[Reading]:
    cmdline = plan.machine.cmdline
    found = _kernel(plan) + [_argument(plan, word, cmdline) for word in plan.arguments]
    wanted = {word.partition("=")[0] for word in plan.arguments}
    for word in plan.journal.stale_words(cmdline, plan.arguments):
        name, value = _split(word)
        if name not in wanted:
            found.append(_reading(f"cmdline.{name}", None, value, "reboot-needed"))
    return found


def _kernel(plan: Plan) -> list[Reading]:
    if not plan.kernel:
        return []
    machine = plan.machine
    found = "rt" if machine.realtime else "stock"
    own = plan.journal.own_release if plan.package_files else None
    if own and found == "rt" and own != machine.release and not built.is_built(own):
        return [_reading("kernel", own, machine.release, "reboot-needed")]
    state = "applied" if found == plan.kernel else "reboot-needed"
    return [_reading("kernel", plan.kernel, found, state)]


def _argument(plan: Plan, word: str, cmdline: list[str]) -> Reading:
    name, wanted = _split(word)
    if word not in cmdline:
        others = [value for key, value in map(_split, cmdline) if key == name]
        return _reading(f"cmdline.{name}", wanted, others[-1] if others else None, "reboot-needed")
    reading = _reading(f"cmdline.{name}", wanted, wanted, "applied")
    if name in ("isolcpus", "nohz_full"):
        reading.update(_isolation(plan, name, str(wanted)))
    return reading


def _isolation(plan: Plan, name: str, wanted: str) -> Reading:
    """The kernel ignores these without a word, so being on the command line proves nothing."""
    flags = [item for item in wanted.split(",") if item[:1].islower()]
    if flags and "domain" not in flags:
        return {}
    try:
        cpus = parse_list([item for item in wanted.split(",") if item not in flags])
    except InputError:
        return {}
    file = "/sys/devices/system/cpu/" + ("isolated" if name == "isolcpus" else name)
    if not plan.machine.path(file).exists():
        return {"state": "unsupported", "found": None, "note": f"this kernel has no {name}"}
    listed = plan.machine.read(file).replace("(null)", "").strip()
    if parse_list(listed) == cpus:
        return {}
    return {"state": "drifted", "found": listed, "note": f"the kernel did not take it; see {file}"}


def _split(word: str) -> tuple[str, str | bool]:
    name, equals, value = word.partition("=")
    return name, value if equals else True


def _reading(name: str, wanted: object, found: object, state: str) -> Reading:
    return {"name": name, "wanted": wanted, "found": found, "state": state}
