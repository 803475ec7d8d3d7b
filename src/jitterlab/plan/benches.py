"""The inventory's ``benches`` map."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from jitterlab.common.messages.tuning import TuningContext
from jitterlab.errors import InputError
from jitterlab.plan.devices import Wiring
from jitterlab.plan.schema import Model, check_name, validate

ROLES = ("client", "server", "traffic")
PEERS = {"client": "server", "server": "client"}


class Endpoint(Model):
    """One end of a bench. Without a host it is unmanaged: known by its address alone."""

    host: str | None = None
    address: str | None = None
    interface: str | None = None
    prefix: Annotated[int, Field(ge=1, le=128)] | None = None
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    gpio: Wiring | None = None
    uio: Wiring | None = None
    xdma: Wiring | None = None

    @field_validator("address")
    @classmethod
    def _literal_address(cls, address: str | None) -> str | None:
        if address is not None and ipaddress.ip_address(address).is_unspecified:
            raise ValueError("give the host's own address on the test link")
        return address


class Bench(Model):
    client: Endpoint
    server: Endpoint | None = None
    traffic: Endpoint | None = None
    link: Literal["direct", "switched"] | None = None
    """How client and server are cabled. Cells that name another link are skipped here."""

    @property
    def endpoints(self) -> dict[str, Endpoint]:
        return {role: end for role in ROLES if (end := getattr(self, role))}

    @property
    def hosts(self) -> dict[str, str]:
        """The inventory host of each managed role."""
        return {role: end.host for role, end in self.endpoints.items() if end.host}


def read_benches(raw: Any) -> dict[str, Bench]:
    """Validate the ``benches`` variable."""
    if not raw or not isinstance(raw, Mapping):
        raise InputError("the inventory has no 'benches' map; see docs/hardware.md")
    benches: dict[str, Bench] = {}
    taken: dict[str, str] = {}
    for key, value in raw.items():
        name = check_name("bench", key)
        bench = benches[name] = validate(Bench, value, f"benches.{name}")
        if not bench.client.host:
            raise InputError(f"benches.{name}.client needs a host")
        # A jumper or a microcontroller answers on GPIO lines alone.
        wired = bench.client.gpio and bench.server == Endpoint() and not bench.traffic
        for role, end in bench.endpoints.items():
            where = f"benches.{name}.{role}"
            if not end.address and len(bench.endpoints) > 1 and not wired:
                raise InputError(f"{where} needs an address")
            if end.host and taken.setdefault(end.host, where) != where:
                raise InputError(f"host '{end.host}' is both {taken[end.host]} and {where}")
    return benches


def endpoint_of(benches: Mapping[str, Bench], host: str) -> tuple[str, str, Endpoint] | None:
    """The bench, role and endpoint of an inventory host."""
    for name, bench in benches.items():
        for role, end in bench.endpoints.items():
            if end.host == host:
                return name, role, end
    return None


def link_context(benches: Mapping[str, Bench], host: str) -> TuningContext:
    """A host's end of its bench's link, and the address of the other end."""
    place = endpoint_of(benches, host)
    if not place:
        return {}
    bench, role, end = place
    peer = benches[bench].endpoints.get(PEERS.get(role, ""))
    return {
        "interface": end.interface,
        "address": end.address,
        "prefix": end.prefix,
        "peer_address": peer.address if peer else None,
    }
