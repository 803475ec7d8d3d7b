"""How the controller calls a function on a host: JSON in, JSON out."""

from __future__ import annotations

import importlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from jitterlab.common.errors import LabError

REPLY_MARK = "jitterlab-reply:"

_Endpoint = TypeVar("_Endpoint", bound=Callable[..., dict[str, Any]])


class Host(NamedTuple):
    """The first argument of every endpoint."""

    name: str
    """The host's name in the inventory."""
    home: Path
    """Our tools on this machine. Namespace hosts of one lab share it."""
    state: Path
    """This host's own folder: lock, plan, spool and journals. It may not exist yet."""
    bundle: Path
    """The folder that this code runs from; it also holds the probe's source."""
    is_controller: bool
    """Whether the host runs on the controller's own kernel."""
    check_mode: bool


def endpoint(function: _Endpoint) -> _Endpoint:
    """Allow the controller to call ``function(host, **args)`` as ``module.function``."""
    function.__dict__["is_endpoint"] = True
    return function


def boot_id() -> str:
    """Identify the running kernel. Empty where the system has no such notion."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return ""


def serve(request: dict[str, Any], bundle: str) -> None:
    """Run one call and print its reply."""
    module, _, name = request["function"].rpartition(".")
    function = getattr(importlib.import_module(f"jitterlab.host.{module}"), name)
    host = Host(
        name=request["host"],
        home=Path(request["home"]),
        state=Path(request["state"]),
        bundle=Path(bundle),
        is_controller=request["controller_boot_id"] == boot_id(),
        check_mode=request["check_mode"],
    )
    try:
        if not getattr(function, "is_endpoint", False):
            raise LabError(f"{request['function']} is not an endpoint")
        reply = {"result": function(host, **request["args"])}
    except (LabError, OSError) as error:
        reply = {"error": str(error)}
    print(f"\n{REPLY_MARK}{json.dumps(reply)}", flush=True)
