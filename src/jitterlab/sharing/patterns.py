"""How a private value is recognised: by its shape, by what stands before it, or by its key."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cache
from typing import NamedTuple

from jitterlab import resources
from jitterlab.common.catalog.probe import OPTIONS
from jitterlab.common.catalog.settings import SETTINGS
from jitterlab.common.catalog.transports import TRANSPORTS
from jitterlab.common.messages import proof
from jitterlab.store.record import METRICS, STATUSES, RunRecord


class Private(Enum):
    """The name begins a stand-in, and the value is for the account of what was removed."""

    host = "host names"
    user = "user names"
    address = "addresses"
    serial = "serial numbers and other identifiers"
    secret = "passwords and tokens"
    arguments = "boot arguments"
    word = "words that you named"
    cell = "hashes of cells that held such a value"


STAND_IN = re.compile(rf"(?:{'|'.join(kind.name for kind in Private)})-[0-9a-f]{{6}}-\d+")
_NOBODYS = re.compile(
    r"client|server|traffic|localhost|this-machine|root|nobody|(00:){5}00|(ff:){5}ff|", re.I
)
_ORDINARY = (
    "local vm idle stress load test lab bench board linux debian ubuntu fedora raspberrypi stock "
    "true false null none yes off auto default unknown the and not was for with run data raw log "
    "json parquet ftrace samples histogram summary campaign measured emulated imported applied "
    "isolated housekeeping ping cycle cyclictest jitterlab jitterprobe removed boot home irq "
    "softirq sched timer task name comm pid prio dev net eth0 eth1 swapper kworker python python3 "
    "role seq tid cells id hash seed created experiment description benches repeats each shared "
    "form columns path kind bytes rows tool mode profile requirement responder accounting tables "
    "late scheduled duplicates stale overruns clock observed complete figures threads overflows "
    "notes file options state wanted found interface driver speed sum min max mean proc lacking"
)


class Pattern(NamedTuple):
    kind: Private
    cue: re.Pattern[str]
    """Quick to search for in lower-case text, and part of every match."""
    regex: re.Pattern[str]
    """Its first group is the value."""
    is_name: bool
    """Whether the value must also be looked for where nothing marks it."""
    accepts: Callable[[str], object]


def _pattern(
    kind: Private, cue: str, regex: str, name: bool = True, accepts: Callable[[str], object] = bool
) -> Pattern:
    return Pattern(kind, re.compile(cue), re.compile(regex, re.I | re.M), name, accepts)


def is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _is_ipv6(text: str) -> bool:
    """Without a digit it is more likely C++, as ``Face::add`` is."""
    return _has_digit(text) and is_address(text)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _unpadded_is_address(text: str) -> bool:
    return all(int(part) < 256 for part in text.split("."))


_HEX = "[0-9a-f]"
_NAME = r"[^\W\d_][\w-]*(?:\.[\w-]+)*"
_IS = r"""["']?[ \t]*(?:=|:(?!:))[ \t]*["']?"""
_THEN = r"""(?:[ \t]+|["']?, *|\r?\n *- +)["']?(?!-)"""
"""From a flag to its value, on a command line or in a list of YAML's."""
_SERIAL = r"(?:serial(?:[ _-]?(?:number|num|no\.?))?|s/n|machine[ _-]id|asset[ _-]tag)"
_SECRET = r"(?:password|passwd|passphrase|secret|token|api[_-]?key)"
_DOMAINS = (
    "com|org|net|edu|gov|mil|info|biz|cloud|local|localdomain|lan|internal|intranet|intra|corp|"
    "home|arpa|example|invalid|eu|de|uk|fr|ch|at|nl|be|se|no|dk|fi|es|it|cz|jp|cn|kr|tw|br|ca|au|us"
)
_NO_HOST = (
    rf"(?!{_HEX}+\b|(?:plt|(?:if|eth|en[ops])\d\w*)\b"
    r"|[\w.-]*\.(?:service|socket|slice|scope|timer|mount)\b)"
)
_YAML_KEY = r"(?:^[ \t#-]*|[{,] *|\bprobe\.)"
_SSH = r"(?:\b(?:ssh|scp|sftp|rsync)\b[^\n@]{0,200}?[ \t]|[(\[])"

IPV4 = _pattern(
    Private.address,
    r"\.\d{1,3}\.\d{1,3}\.\d",
    r"(?<!\d)(?<!\d\.)((?:\d{1,3}\.){3}\d{1,3})(?!\d)",
    False,
    _unpadded_is_address,
)
# fmt: off
PATTERNS = (
    _pattern(Private.secret, "://", r"://([^\s/@:]+:[^\s/@]+)@"),
    _pattern(Private.secret, "passw|passphrase|secret|token|key",
             rf"(?:{_SECRET}{_IS}|--[\w-]*{_SECRET}{_THEN}|\bBearer[ \t]+)([^\s\"',;\]]+)"),
    _pattern(Private.address, rf"::|:{_HEX}+:{_HEX}+:{_HEX}+:",
             rf"(?<![a-z0-9])((?:{_HEX}{{0,4}}:){{2,7}}(?:\d+(?:\.\d+){{3}}|{_HEX}{{1,4}}|(?<=::)))"
             r"(?![a-z0-9])", False, _is_ipv6),
    _pattern(Private.address, rf"[:-]{_HEX}{{2}}[:-]{_HEX}{{2}}[:-]{_HEX}{{2}}[:-]",
             rf"(?<![a-z0-9])({_HEX}{{2}}([:-]){_HEX}{{2}}(?:\2{_HEX}{{2}}){{4,}})(?![a-z0-9])",
             False),
    _pattern(Private.address, rf"\.{_HEX}{{4}}\.",  # A switch's way to write one, and PTP's.
             rf"(?<![\w.])({_HEX}{{4}}\.{_HEX}{{4}}\.{_HEX}{{4}}|{_HEX}{{6}}\.fffe\.{_HEX}{{6}})\b",
             False),
    _pattern(Private.address, "enx|wlx", rf"(?<![a-z0-9])((?:enx|wlx){_HEX}{{4,12}})", False),
    IPV4,
    _pattern(Private.serial, rf"-{_HEX}{{4}}-", rf"({_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}})",
             False),
    _pattern(Private.serial, "/by-", r"/by-(?:id|uuid|partuuid|label)/([^\s/\"',;]+)"),
    _pattern(Private.serial, "docker|libpod|crio|containerd",
             rf"(?:docker|libpod|crio|containerd)[-/]({_HEX}{{64}})"),
    _pattern(Private.serial, "serial|s/n|machine|asset",
             rf"(?:{_SERIAL}{_IS}|--serial{_THEN}|(?:serial number|s/n)[ \t]+)(\w[\w-]{{3,}})",
             accepts=_has_digit),
    _pattern(Private.user, r"home|users|media/",
             r"(?:/home\d?/|/Users/|/media/|\\Users\\+)([^\s/\\\"'`:;,()<>\[\]{}$*]+)(?<!\.)"),
    _pattern(Private.user, "user|logname",
             rf"(?:\b(?:sudo_)?(?:user|logname)=|user_?name{_IS}|ansible_user{_IS}|--user{_THEN})"
             rf"({_NAME})"),
    _pattern(Private.user, "user: ", rf"{_YAML_KEY}user: +[\"']?({_NAME})"),
    _pattern(Private.user, "@",
             rf"(?<![\w.+-])([\w.+-]+)@{_NO_HOST}(?:[\w-]+(?:\.[a-z][\w-]*)+\b|{_NAME}:)"),
    _pattern(Private.user, "@", rf"{_SSH}({_NAME})@{_NO_HOST}\w"),
    _pattern(Private.host, "@", rf"\w@{_NO_HOST}([\w-]+(?:\.[a-z][\w-]*)+\b|{_NAME}(?=:))"),
    _pattern(Private.host, "@", rf"{_SSH}{_NAME}@{_NO_HOST}({_NAME})"),
    _pattern(Private.host, "://", rf"\w://(?:[^\s/@]+@)?({_NAME})(?![\w.:-]*@)"),
    _pattern(Private.host, "host|nodename|fqdn|--peer|--server",
             rf"(?:(?:host[ _-]?name|nodename|fqdn|ansible_host){_IS}|\bhost="
             rf"|--(?:host|hostname|peer|server)(?:=|{_THEN}))({_NAME})"),
    _pattern(Private.host, "linux ", rf"\bLinux (?!version|kernel)({_NAME}) \d+\.\d+\.\d"),
    _pattern(Private.host, "ping |bytes from |round trips to ",
             rf"(?:^PING |bytes from |Round trips to )({_NAME})(?= ?\(|:|\. )"),
    _pattern(Private.host, r":\d\d:\d\d",  # As syslog and the journal write it.
             rf"^(?:\w{{3}} [ \d]\d |\d{{4}}-\d\d-\d\dT)\d\d:\d\d:\d\d\S* ({_NAME}) "
             r"(?:kernel|[\w.-]+\[\d+\]): "),
    _pattern(Private.host, rf"\.(?:{_DOMAINS})\b",
             rf"(?<![\w.-])((?:[\w-]+\.)+(?:{_DOMAINS}))(?!\.?[\w-])"),
)
# fmt: on
COMMAND_LINE = re.compile(
    r"((?:[Kk]ernel command line|\] Command line|/proc/cmdline|\bbootargs)[:=] *|(?=BOOT_IMAGE=))"
    r"([^\r\n]+)"
)
_KEYS = {
    Private.host: r"(.*_)?(hosts?|host_?names?|nodename|fqdn|peer)",
    Private.user: r"(.*_)?(user|user_?name|login|owner)",
    Private.address: r"(.*_)?(address|addr|ip|mac)",
    Private.serial: r"(.*_)?(serial(_?(number|no))?|uuid|machine_id|boot_id|asset_tag)",
    Private.secret: rf"(.*_)?{_SECRET}",
}


@cache
def kind_of_key(key: str) -> Private | None:
    """What a JSON key says of its value, whoever wrote it."""
    return next((kind for kind, keys in _KEYS.items() if re.fullmatch(keys, key, re.I)), None)


def patterns_for(text: str) -> Iterator[Pattern]:
    lower = text.lower()
    return (pattern for pattern in PATTERNS if pattern.cue.search(lower))


def is_private(value: str) -> bool:
    """A role, the loopback and an earlier stand-in say nothing of anyone."""
    if is_address(value):
        address = ipaddress.ip_address(value)
        return not (address.is_loopback or address.is_unspecified or value.startswith("255."))
    return not (_NOBODYS.fullmatch(value) or STAND_IN.fullmatch(value))


def is_ordinary(name: str) -> bool:
    """Whether a name, such as ``rt`` or ``12``, means something else in most places."""
    is_short = re.fullmatch(r".{0,2}|[0-9a-f]{,4}|[\d.]{,7}", name, re.I)
    return bool(is_short) or name.lower() in _own_words()


@cache
def _own_words() -> frozenset[str]:
    shapes = [RunRecord, *(shape for shape in vars(proof).values() if isinstance(shape, type))]
    shipped = resources.collection_root().glob("experiments/**/*.yml")
    names = [
        *(key for shape in shapes for key in getattr(shape, "__annotations__", ())),
        *(path.stem for path in shipped if path.parent.name in ("profiles", "loads")),
        *(kind.name for kind in Private),
        *SETTINGS,
        *OPTIONS,
        *TRANSPORTS,
        *METRICS,
        *STATUSES,
        *_ORDINARY.split(),
    ]
    return frozenset(word for name in names for word in (name, *re.split(r"[._-]", name)))
