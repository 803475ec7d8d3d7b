"""The options of the ``tuning`` documentation fragment."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jitterlab.common.messages.tuning import TuningRequest

REQUEST: dict[str, Any] = {
    "profile": {"type": "str"},
    "settings": {"type": "dict"},
    "interface": {"type": "str"},
    "context": {
        "type": "dict",
        "options": {
            "interface": {"type": "str"},
            "address": {"type": "str"},
            "prefix": {"type": "int"},
            "peer_address": {"type": "str"},
            "isolated_cpus": {"type": "raw"},
            "housekeeping_cpus": {"type": "raw"},
            "allow_controller_tuning": {"type": "bool"},
        },
    },
}
CHANGE: dict[str, Any] = {
    **REQUEST,
    "section": {"type": "str", "choices": ["nic", "qdisc", "sysctl", "cpuset", "irq"]},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "rollback_after": {"type": "str"},
}


def request(params: dict[str, Any]) -> TuningRequest:
    """The action plugin has resolved the profile, the interface and the state into these."""
    return {
        "name": params["profile"] or "",
        "settings": params["settings"] or {},
        "section": params.get("section"),
        "context": params["context"],
    }
