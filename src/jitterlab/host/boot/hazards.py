"""What may go wrong with a kernel or its arguments on this machine. Changes nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from jitterlab.common import built, cpulists
from jitterlab.common.errors import InputError
from jitterlab.host.boot import dkms, kernels, secure
from jitterlab.host.boot.loaders.raspberry import RaspberryPi
from jitterlab.host.boot.machine import Machine


def refusal_of_files(machine: Machine, files: Sequence[str]) -> str | None:
    if any(map(built.is_built, files)) and secure.secure_boot(machine):
        return (
            "Secure Boot is on, and would refuse a built kernel, which is not signed; turn it off "
            "in the firmware, or name a signed kernel in rt_kernel_package_files"
        )
    return None


def of_files(machine: Machine, files: Sequence[str]) -> Iterator[str]:
    """Of the user's own packages, or a built kernel's."""
    state = secure.secure_boot(machine) if files else False
    if state or (state is None and secure.lockdown(machine)):
        seems = "is on" if state else "seems to be on"
        yield f"Secure Boot {seems}: {', '.join(files)} needs a signature that this host trusts"


def of_kernel(machine: Machine, release: str | None) -> Iterator[str]:
    """Of changing to ``release``, which is None while that kernel is still to be installed."""
    running = kernels.series(machine.release)
    if release and kernels.series(release) < running:
        yield f"{release} is of an older series than {machine.release}, so may lack drivers"
    if release and machine.is_raspberry_pi and kernels.series(release) > running:
        yield f"{release} gets the device trees of {machine.release}; upgrade that one first"
    for module in dkms.modules(machine):
        if not module.loaded or release in module.releases:
            continue
        drives = f", which drives {', '.join(module.interfaces)}," if module.interfaces else ""
        if release:
            yield (
                f"the DKMS module {module.name}{drives} is not built for {release}; install that "
                f"kernel's headers, then run `dkms autoinstall -k {release}`"
            )
        else:
            yield (
                f"the DKMS module {module.name}{drives} will be missing from the new kernel unless "
                "its headers come with it; if they do and the module does not build, the "
                "installation fails"
            )


def of_argument(machine: Machine, word: str, beside: Sequence[str]) -> str | None:
    """Why an argument that the kernel takes may not do what its user hopes."""
    name, _, value = word.partition("=")
    has_no_driver = word == "cpufreq.off=1" and machine.is_raspberry_pi
    if has_no_driver and not RaspberryPi(machine).holds_top_clock():
        return (
            "under cpufreq.off=1 a Raspberry Pi stays at its idle clock; put force_turbo=1 into "
            "config.txt, or set `cmdline.cpufreq.off: null` and `power.governor: performance`"
        )
    if name == "irqaffinity":
        lists = re.findall(r"(?:^| )(?:isolcpus|nohz_full)=(\S+)", " ".join(beside))
        isolated = {cpu for listed in lists for cpu in _cpus(machine, listed)}
        if shared := isolated.intersection(_cpus(machine, value)):
            return f"{word} sends interrupts to the isolated CPU {cpulists.format_list(shared)}"
    return None


def _cpus(machine: Machine, value: str) -> list[int]:
    try:
        return cpulists.parse_argument(cpulists.split_flags(value)[1], machine.last_cpu)
    except InputError:
        return []
