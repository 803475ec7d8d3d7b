"""Boots a selection once on trial, and keeps it only if the machine comes back running it."""

from __future__ import annotations

from jitterlab.common.errors import LabError
from jitterlab.host.boot import deadman, kernels
from jitterlab.host.boot.loaders.base import Loader
from jitterlab.host.boot.plan import BootPlan
from jitterlab.host.boot.selection import Selection

_PANIC = "/proc/sys/kernel/panic"
_PANIC_S = "10"


def pin(plan: BootPlan) -> Selection:
    """Make sure that an ordinary boot runs what is known to work, whatever is installed next."""
    loader = plan.working_loader()
    plan.journal.save()
    _end_trial(plan, loader)
    # Debian's raspi-firmware writes config.txt anew with every kernel, and our record goes with it.
    running = tuple(plan.journal.stale_words(plan.machine.cmdline, ()))
    known = loader.kept() or Selection(plan.machine.release, running)
    release = kernels.closest(loader.releases(), known.release, plan.machine.release)
    known = Selection(release or known.release, known.arguments)
    _keep(loader, known)
    return known


def stage(plan: BootPlan, timeout_s: int | None) -> tuple[str, ...]:
    """Arrange the next boot. Returns the arguments that ``reboot`` needs for it."""
    loader, journal, wanted = plan.working_loader(), plan.journal, _selection(plan)
    fall_back = pin(plan)
    journal.trial = [fall_back.release, *fall_back.arguments]
    journal.added_words = sorted({*journal.added_words, *wanted.arguments})
    journal.panic_before = plan.machine.read(_PANIC).strip()
    journal.save()
    if loader.no_fall_back():
        _keep(loader, wanted)
        return ()
    if wanted != Selection(journal.first_release):
        # The boot that was first found is left exactly as it was.
        extra = (f"panic={_PANIC_S}", *loader.trial_arguments, deadman.MARKER)
        wanted = Selection(wanted.release, wanted.arguments + extra)
        if timeout_s:
            deadman.arm(plan.machine, timeout_s)
    loader.stage(wanted)
    return loader.trial_reboot_arguments


def conclude(plan: BootPlan) -> None:
    """Keep the selection if it is what runs. Otherwise return to the fall-back, and say so."""
    if not plan.running:
        fall_back = pin(plan)
        raise LabError(
            f"the trial boot of {_selection(plan)} failed: the host came back on "
            f"{plan.machine.release} and keeps booting {fall_back}. Its console shows why"
        )
    loader, journal = plan.working_loader(), plan.journal
    journal.added_words = sorted({*journal.added_words, *plan.arguments})
    journal.save()
    deadman.disarm(plan.machine)
    _keep(loader, _selection(plan))
    _end_trial(plan, loader, kept=True)


def release(plan: BootPlan) -> None:
    """Give the boot loader back as it was found."""
    loader = plan.working_loader()
    _end_trial(plan, loader, kept=True)
    loader.release()
    plan.journal.delete()


def _selection(plan: BootPlan) -> Selection:
    if plan.selection is None:
        raise LabError(f"{', '.join(plan.to_install())} is not installed; run rt_kernel first")
    return plan.selection


def _keep(loader: Loader, selection: Selection) -> None:
    if not loader.holds(selection):
        loader.keep(selection)
        if not loader.holds(selection):
            raise LabError(f"{loader.name} has a setting that overrides our choice of {selection}")


def _end_trial(plan: BootPlan, loader: Loader, kept: bool = False) -> None:
    machine, journal = plan.machine, plan.journal
    if not journal.trial:
        return
    deadman.disarm(machine)
    loader.unstage()
    fall_back = Selection(journal.trial[0], tuple(journal.trial[1:]))
    if not kept and fall_back.release in loader.releases():
        _keep(loader, fall_back)
    if deadman.MARKER in machine.cmdline and machine.read(_PANIC).strip() == _PANIC_S:
        asked = [word[6:] for word in plan.arguments if word.startswith("panic=")]
        machine.path(_PANIC).write_text([journal.panic_before, *asked][-1])
    journal.trial = None
    journal.save()
