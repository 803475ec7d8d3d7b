"""The setting that stops a systemd unit."""

from __future__ import annotations

import re

from jitterlab.common.catalog.entry import Family, Setting
from jitterlab.common.catalog.values import Choice
from jitterlab.common.errors import InputError

PREFIX = "services."
_TRIGGERS = (".timer", ".socket", ".path")
_OTHER_KINDS = (".target", ".mount", ".automount", ".swap", ".slice", ".scope", ".device")
_LIFELINES = re.compile(
    r"(sshd?|dropbear|dbus|dbus-broker|NetworkManager|networking|network|dhcpcd|wpa_supplicant|iwd"
    r"|connman|systemd-(networkd|logind|udevd|journald)|jitterlab-.*)(@.*)?\.(service|socket)"
)


def unit_of(member: str) -> str:
    return member if member.endswith(_TRIGGERS) else f"{member}.service"


def is_lifeline(unit: str) -> bool:
    """Whether the controller might not reach the host again without it."""
    return unit.endswith(_OTHER_KINDS) or bool(_LIFELINES.fullmatch(unit))


def _spell(typed: str) -> str:
    member = typed.removesuffix(".service")
    if member.endswith(_OTHER_KINDS):
        raise InputError("only a service, timer, socket or path unit can be stopped")
    if is_lifeline(unit_of(member)):
        raise InputError("without it the controller might not reach the host again")
    if member == "irqbalance":
        raise InputError("it has a setting of its own; write 'irqbalance: false'")
    return member


SERVICES = Setting(
    "services.NAME",
    "sysctl",
    Choice("stopped"),
    "Keeps a systemd service, timer or socket [stopped](real-hosts.md#stopping-services): "
    "`services.cron: stopped`, `services.apt-daily.timer: stopped`",
    family=Family(r"\w(?:[\w.@:-]{0,200}\w)?", "cron", _spell),
)
