"""Which of a kernel's boot arguments bear on timing. Whatever is not listed here does not."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from fnmatch import translate

from jitterlab.store.proofs import REMOVED_ARGUMENTS, argument_group

_TIMING = {
    "isolation": "isolcpus nohz nohz_full irqaffinity rcu_* rcutree.* rcupdate.* rcutorture.* "
    "kthread_cpus workqueue.* tuned.non_isolcpus systemd.cpu_affinity housekeeping",
    "scheduling": "preempt threadirqs sched_* schedstats noautogroup rt_group_sched psi "
    "relax_domain_level cgroup_disable cgroup_enable cgroup_no_v1 xenomai.*",
    "CPUs": "nosmt smt nosmp maxcpus nr_cpus possible_cpus numa numa_balancing clearcpuid "
    "split_lock_detect dis_ucode_ldr",
    "power": "idle nohlt hlt cpuidle* haltpoll.* cpufreq.* intel_idle.* intel_pstate amd_pstate "
    "processor.* acpi acpi_irq_nobalance apm thermal.* usbcore.autosuspend "
    "nvme_core.default_ps_max_latency_us i915.enable_* i915.disable_power_well",
    "clocks": "clocksource clocksource.* tsc notsc hpet nohpet highres skew_tick no_timer_check "
    "lapic nolapic nolapic_timer noapic nox2apic no-kvmclock no-kvmapf no-steal-acc nopvspin",
    "watchdogs": "nowatchdog nosoftlockup nmi_watchdog watchdog_thresh mce nomce audit "
    "noirqdebug irqpoll irqfixup",
    "mitigations": "mitigations pti nopti kpti nospectre_* spectre_* spec_* nospec_* ssbd l1tf "
    "mds tsx tsx_async_abort retbleed srbds mmio_stale_data gather_data_sampling "
    "reg_file_data_sampling",
    "memory": "transparent_hugepage hugepages hugepagesz default_hugepagesz mem init_on_alloc "
    "init_on_free page_poison slub_debug slab_debug debug_pagealloc kfence.* zswap.enabled "
    "page_reporting.* norandmaps nokaslr",
    "buses": "iommu iommu.* intel_iommu amd_iommu intremap swiotlb pci pcie_aspm pcie_aspm.* "
    "pcie_port_pm efi dwc_otg.* usbhid.*poll smsc95xx.turbo_mode",
    "tracing": "ftrace trace_event trace_buf_size trace_clock",
    # The kernel's messages hold a CPU for as long as a serial console takes to print them.
    "messages": "console quiet debug loglevel ignore_loglevel printk.* nomodeset",
}
_PATTERNS = [*" ".join(_TIMING.values()).split(), *REMOVED_ARGUMENTS]
_KEPT = re.compile("|".join(translate(pattern.replace("-", "_")) for pattern in _PATTERNS))
_WORD = re.compile(r'(?:[^\s"]|"[^"]*"?)+')


def name_of(word: str) -> str:
    """To the kernel, a dash in a name is an underscore."""
    return word.partition("=")[0].replace("-", "_")


def sort_out(cmdline: str, studied: Collection[str]) -> tuple[list[str], dict[str, list[str]]]:
    """The words to keep, and the others by the argument that will stand for them.

    ``studied`` has the names that an experiment set. What follows ``--`` is for init.
    """
    kept, removed = [], defaultdict(list)
    for_init = False
    for word in _WORD.findall(cmdline):
        for_init = for_init or word == "--"
        name, group = name_of(word), argument_group(word)
        is_studied = name in studied and group == REMOVED_ARGUMENTS.other
        if not for_init and (_KEPT.match(name) or is_studied):
            kept.append(word)
        else:
            removed[group].append(word)
    return kept, dict(removed)
