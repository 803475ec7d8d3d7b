"""The files of an export. Values reach a shell only quoted, and any other format only if plain."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from jitterlab.common.messages.export import ExportStep, Resolved
from jitterlab.report.formats import printable

_PLAIN = re.compile(r"[\w.,:=/@+ -]+", re.ASCII)
_LIBRARY = "usr/local/lib/jitterlab-export"
_UNIT = f"""\
[Unit]
Description=Real-time tuning
After=network.target irqbalance.service tuned.service systemd-sysctl.service sys-kernel-debug.mount
Before=ssh.service sshd.service

[Service]
Type=oneshot
RemainAfterExit=yes
TimeoutStartSec=5min
ExecStart=/bin/sh /{_LIBRARY}/apply.sh

[Install]
WantedBy=multi-user.target
"""
_AS_TUNEDS_SCRIPT = """\
case $1 in
start) mode=apply; mkdir -p "$notes"; : >"$notes/by-tuned" ;;
verify) mode=verify ;;
*) exit 0 ;;
esac"""
_PROGRAMS_OWN = {
    "probe.lock_memory": "loop.conf allows it, but your program must call mlockall()",
    "probe.socket_priority": "your program must set SO_PRIORITY to {} on its socket",
    "probe.cpu_dma_latency": "your program must write {} to /dev/cpu_dma_latency, and keep it open",
    "probe.spin": "your program must wake {} early, and spin",
    "probe.wait": "your program decides how it waits: {}",
}


def left_out(settings: Mapping[str, Any], resolved: Resolved) -> dict[str, str]:
    """What is left to the user, and why. A setting that no part of the export names is here too."""
    found = dict(resolved["left_out"])
    covered = {step["setting"] for step in resolved["steps"]} | {"probe.cpu", "probe.priority"}
    for name, value in settings.items():
        if name == "kernel":
            found[name] = f"install and boot the {value} kernel yourself; verify.sh checks it"
        elif name.startswith("cmdline."):
            key = name.removeprefix("cmdline.")
            if any(w.partition("=")[0] == key for w in _odd(resolved["cmdline"])):
                found[name] = "it needs quoting, so add it to the boot loader by hand"
        elif name not in covered and name not in found:
            found[name] = _PROGRAMS_OWN.get(name, "an export cannot set it").format(value)
    return found


def export(
    form: str, name: str, host: str, settings: Mapping[str, Any], resolved: Resolved
) -> dict[str, str]:
    """The text of each file, by its path."""
    steps = resolved["steps"]
    if form == "tuned":  # It takes the place of the profile that TuneD has now.
        steps = [step for step in steps if step["setting"] != "services.tuned"]
    arguments = " ".join(
        word for word in resolved["cmdline"] if word not in _odd(resolved["cmdline"])
    )
    sysctls = "".join(
        f"{step['words'][1].removeprefix('/proc/sys/')} = {step['words'][2]}\n"
        for step in steps
        if step["setting"].startswith("sysctl.")
        and all(map(_PLAIN.fullmatch, step["words"]))
        and not (form == "tuned" and "." in step["words"][1])
    )
    booted = [
        ExportStep(setting="cmdline", words=["booted_with", word]) for word in resolved["cmdline"]
    ]
    if settings.get("kernel") and "kernel.source" not in settings:
        booted.insert(0, ExportStep(setting="kernel", words=["kernel", settings["kernel"]]))
    lacking = left_out(settings, resolved)
    unchecked = [key for key in lacking if key != "kernel" or "kernel.source" in settings]
    said = "".join(f"echo {shlex.quote(f'by hand  {key}')}\n" for key in unchecked)
    written = {
        "README.txt": _readme(form, name, host, lacking),
        "verify.sh": _script("mode=verify", [*booted, *steps], said),
        "loop.conf": _drop_in(settings, resolved["probe_cpu"]),
    }
    begin = 'mode=apply; mkdir -p "$notes"'
    if form == "tuned":
        begin = _AS_TUNEDS_SCRIPT
        sections = {
            "main": f"summary = {name}, exported by jitterlab\n",
            "sysctl": sysctls.replace("/", "."),
            "bootloader": arguments and f"cmdline = {arguments}\n",
            "script": "script = ${i:PROFILE_DIR}/script.sh\n",
        }
        text = "\n".join(f"[{title}]\n{body}" for title, body in sections.items() if body)
        return written | {"tuned.conf": text, "script.sh": _script(begin, steps)}
    optional = {
        "files/etc/sysctl.d/90-jitterlab-export.conf": sysctls,
        "kernel-arguments.txt": arguments and f"{arguments}\n",
        "files/etc/default/grub.d/90-jitterlab-export.cfg": arguments
        and f'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX {arguments}"\n',
    }
    return {
        **written,
        **{path: text for path, text in optional.items() if text},
        "install.sh": _template("install.sh"),
        f"files/{_LIBRARY}/apply.sh": _script(begin, steps),
        "files/etc/systemd/system/jitterlab-export.service": _UNIT,
    }


def _odd(words: Sequence[str]) -> list[str]:
    return [word for word in words if " " in word or not _PLAIN.fullmatch(word)]


def _template(name: str) -> str:
    return (files("jitterlab.export") / "templates" / name).read_text(encoding="utf-8")


def _script(begin: str, steps: Sequence[ExportStep], more: str = "") -> str:
    calls = "".join(f"step {shlex.join([s['setting'], *s['words']])}\n" for s in steps)
    return f"#!/bin/sh\n{_template('steps.sh')}\n{begin}\n{calls}{more}exit $failed\n"


def _drop_in(settings: Mapping[str, Any], cpu: int | None) -> str:
    priority = settings.get("probe.priority")
    lines = [
        "# A systemd drop-in for the service that runs your loop.",
        "[Unit]",
        "After=jitterlab-export.service tuned.service",
        "[Service]",
        priority and f"CPUSchedulingPolicy=fifo\nCPUSchedulingPriority={priority}",
        cpu is not None and f"CPUAffinity={cpu}",
        settings.get("probe.lock_memory") and "LimitMEMLOCK=infinity",
        settings.get("shield") and "Slice=-.slice",
    ]
    return "".join(f"{line}\n" for line in lines if line)


def _readme(form: str, name: str, host: str, lacking: Mapping[str, str]) -> str:
    how = {
        "shell": ["sh install.sh [YOUR-UNIT.service]", "reboot", "sh verify.sh"],
        "tuned": [
            f"cp -r . /etc/tuned/{name}    # from TuneD 2.23: /etc/tuned/profiles/{name}",
            f"tuned-adm profile {name}",
            "# Copy loop.conf into /etc/systemd/system/YOUR-UNIT.service.d/",
            "reboot",
            "sh verify.sh",
        ],
    }
    lines = [
        f"{name}: tuning for {host}, or a machine with the same CPUs and card. As root:",
        "",
        *(f"    {line}" for line in how[form]),
        "",
        *(["Not set by these files:"] if lacking else []),
        *(f"    {setting}: {why}" for setting, why in lacking.items()),
    ]
    return "".join(f"{printable(line)}\n" for line in lines)
