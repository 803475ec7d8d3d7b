"""How a request, which may be for one section only, joins the profile that a host has."""

from __future__ import annotations

from jitterlab.common.catalog.settings import host_wide, section_of
from jitterlab.common.errors import InputError
from jitterlab.common.messages.tuning import Settings, TuningContext, TuningRequest
from jitterlab.host import rivals
from jitterlab.host.tuning import link, managers, system, trial
from jitterlab.host.tuning.journal import AS_FOUND, StoredProfile

_OF_THE_CARD = ("irq_cpu", "irq_priority", "napi_cpu", "napi_priority")


def required(request: TuningRequest) -> list[str]:
    """The settings of which the host must take at least one. A whole profile has none such."""
    return list(host_wide(request["settings"])) if request["section"] else []


def after(before: StoredProfile, request: TuningRequest) -> tuple[Settings, TuningContext]:
    """The sections that are kept also keep their link."""
    section, context = request["section"], request["context"].copy()
    kept = {k: v for k, v in before.settings.items() if section and section_of(k) != section}
    holding, needing = _on_link(kept), _on_link(dict.fromkeys(required(request)))
    held, asked = before.context.get("interface"), context.get("interface")
    if holding and held and held != asked:
        if needing and asked:
            raise InputError(
                f"{needing[0]} is for {asked}, but the host has {holding[0]} on {held}; "
                "a host has one test link"
            )
        context["interface"] = held
        context["address"] = before.context.get("address")
        context["prefix"] = before.context.get("prefix")
        context["peer_address"] = before.context.get("peer_address")
    if needing and not context.get("interface"):
        raise InputError(
            f"{needing[0]} needs an interface; set {section}_interface, or give this host one "
            "in benches"
        )
    return kept | host_wide(request["settings"]), context


def to_store(
    before: StoredProfile, request: TuningRequest, settings: Settings, context: TuningContext
) -> StoredProfile:
    if request["section"] in (None, "nic") and (address := _address_to_add(before, context)):
        settings = {**settings, "address": address}
    context = context.copy()
    context.pop("allow_controller_tuning", None)
    if taken_from := _managers_to_leave(before, settings.get("address"), context.get("interface")):
        context["taken_from"] = taken_from
    if system.has_systemd() and (in_the_way := rivals.in_the_way(settings)):
        context["rivals"] = in_the_way
    return StoredProfile(request["name"], settings, context) if settings else AS_FOUND


def _managers_to_leave(
    before: StoredProfile, address: str | None, link_name: str | None
) -> list[str]:
    """Decided here, once. During a boot, the host's only port has no address yet either."""
    if not address or not link_name:
        return []
    same_link = before.context.get("interface") == link_name
    taken = before.context.get("taken_from", []) if same_link else []
    managing = [name for name in managers.managers_of(link_name) if name not in taken]
    if managing and (link.serves_the_host(link_name, address) or trial.came_in_by(link_name)):
        return taken
    return taken + managing


def _on_link(settings: Settings) -> list[str]:
    return [
        name for name in settings if section_of(name) in ("nic", "qdisc") or name in _OF_THE_CARD
    ]


def _address_to_add(before: StoredProfile, context: TuningContext) -> str | None:
    """The test address, unless the host's own network configuration provides it."""
    interface, address = context.get("interface"), context.get("address")
    if not interface or not address:
        return None
    if not link.exists(interface):
        raise InputError(f"the host has no interface '{interface}'")
    with_prefix = f"{address}/{context.get('prefix') or (64 if ':' in address else 24)}"
    if before.settings.get("address", "").partition("/")[0] == address:
        return with_prefix
    holders = link.holders(address)
    if holders and interface not in holders:
        raise InputError(f"{address} is on {holders[0]}, but the bench puts it on {interface}")
    return None if holders and link.is_up(interface) else with_prefix
