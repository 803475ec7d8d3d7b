"""The real-time limits of the user who will run the loop."""

from __future__ import annotations

import grp
import os
import pwd
import resource
from contextlib import suppress

from jitterlab.common.errors import InputError
from jitterlab.common.messages.audit import UNLIMITED, Limits
from jitterlab.host.tuning import system

_DEFAULTS = {"rtprio": 0, "memlock": 8192}
"""What systemd hands to a login, in the units of limits.conf."""


def of_user(name: str | None) -> Limits:
    """Our own limits are asked of the kernel. Another user's are what a login would get."""
    try:
        user = pwd.getpwnam(name) if name else pwd.getpwuid(os.getuid())
    except KeyError:
        if name:
            raise InputError(f"there is no user '{name}'") from None
        return _own(str(os.getuid()))
    if user.pw_uid == 0:
        return Limits(user=user.pw_name, source="root", rtprio=99, memlock_bytes=UNLIMITED)
    if user.pw_uid == os.getuid():
        return _own(user.pw_name)
    rtprio, memlock_kib = (_configured(user, item) for item in _DEFAULTS)
    return Limits(
        user=user.pw_name,
        source="/etc/security/limits.conf and limits.d",
        rtprio=99 if rtprio == UNLIMITED else rtprio,
        memlock_bytes=memlock_kib
        if memlock_kib in (None, UNLIMITED)
        else 1024 * (memlock_kib or 0),
    )


def _own(name: str) -> Limits:
    rtprio, memlock = (
        resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_RTPRIO, resource.RLIMIT_MEMLOCK)
    )
    return Limits(
        user=name,
        source="this login",
        rtprio=99 if rtprio == resource.RLIM_INFINITY else rtprio,
        memlock_bytes=UNLIMITED if memlock == resource.RLIM_INFINITY else memlock,
    )


def _configured(user: pwd.struct_passwd, item: str) -> int | None:
    """As pam_limits has it: a user's line beats a group's, which beats ``*``; then the last."""
    groups = set()
    for number in os.getgrouplist(user.pw_name, user.pw_gid):
        with suppress(KeyError):
            groups.add(f"@{grp.getgrgid(number).gr_name}")
    ranks = {"*": 1, **dict.fromkeys(groups, 2), user.pw_name: 3}
    best = {"soft": (0, _DEFAULTS[item]), "hard": (0, _DEFAULTS[item])}
    for path in ["/etc/security/limits.conf", *system.glob("/etc/security/limits.d/*.conf")]:
        if (text := system.read(path)) is None:
            return None
        for line in text.splitlines():
            domain, kind, name, value, *_ = [*line.partition("#")[0].split(), "", "", "", ""]
            if name.lower() != item:
                continue
            is_unlimited = value.lower() in ("unlimited", "infinity", "-1")
            if ":" in domain or not (is_unlimited or value.isdecimal()):
                return None
            number = UNLIMITED if is_unlimited else int(value)
            for side in best if kind == "-" else best.keys() & {kind.lower()}:
                if domain in ranks and ranks[domain] >= best[side][0]:
                    best[side] = (ranks[domain], number)
    return min((n for _, n in best.values() if n != UNLIMITED), default=UNLIMITED)
