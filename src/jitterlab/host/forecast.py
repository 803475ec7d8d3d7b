"""The system that a host will measure on, once it is provisioned. Changes nothing."""

from __future__ import annotations

from jitterlab.common.errors import LabError
from jitterlab.common.messages.boot import Forecast
from jitterlab.common.messages.proof import Proof
from jitterlab.common.messages.tuning import Settings, TuningContext
from jitterlab.host import proof
from jitterlab.host.api import Host
from jitterlab.host.tuning.target import Target


def as_found(host: Host) -> Proof:
    return {"host": host.name, "machine": proof.describe_machine(), "before": proof.booted()}


def forecast(host: Host, settings: Settings | None, context: TuningContext) -> Forecast:
    """``settings`` is None where the campaign takes the host as it finds it."""
    found = as_found(host)
    if settings is None:
        return Forecast(proof=found, reboots=False, ours=[])
    from jitterlab.host.boot.machine import Machine  # Slow to import, and often not needed.
    from jitterlab.host.boot.plan import BootPlan

    target = Target(settings, context)
    try:
        plan = BootPlan(Machine(), host.state, target.get("kernel"), target.cmdline())
        if plan.untouched:
            return Forecast(proof=found, reboots=False, ours=[])
        ours = [*plan.journal.added_words, *plan.arguments]
        ours += plan.loader.own_arguments if plan.loader else ()
        # The controller chooses among built and uploaded kernels, and may leave a host alone.
        is_open = bool(target.under("kernel.") or plan.journal.own_files or not settings)
        if plan.running and not is_open:
            return Forecast(proof=found, reboots=False, ours=ours)
        release = plan.selection.release if plan.selection and not is_open else None
    except LabError:  # The survey's obstacles say why these cells cannot be run.
        return Forecast(proof={"host": host.name}, reboots=True, ours=[])
    del found["machine"]["cpu_count"]  # Arguments such as nosmt change it.
    if release != plan.machine.release:
        found["before"]["kernel"] = {"release": release}
    return Forecast(proof=found, reboots=True, ours=ours)
