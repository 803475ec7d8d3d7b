description: TuneD's own realtime profile on the PREEMPT_RT kernel, with the probe on its isolated CPU
extends: rt
settings:
  tuned: realtime
  probe.priority: 80
  probe.lock_memory: true
  probe.cpu: isolated
  # What TuneD 2.20 asks for. If another release asks for more, provisioning names it.
  cmdline.isolcpus: managed_irq,domain,isolated
  cmdline.intel_pstate: disable
  cmdline.nosoftlockup: true
  cmdline.tsc: reliable
  cmdline.skew_tick: 1
