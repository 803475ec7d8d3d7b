description: Yoon's C, a CPU shielded from other processes and from interrupts
extends: yoon-none
settings:
  probe.cpu: isolated
  shield: true
  other_irq_cpus: housekeeping
