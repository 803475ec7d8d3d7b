argument_specs:
  main:
    short_description: Place the test link's interrupts, and move the rest away
    options:
      irq_interface:
        type: str
        description: The test link. By default, this host's in benches.
      irq_cpu:
        type: str
        description: The CPU of the probe's interrupts.
      irq_priority:
        type: int
        description: Their threads' SCHED_FIFO priority.
      irq_other_cpus:
        type: raw
        description: The CPUs of all other interrupts.
      irq_balance:
        type: bool
        description: False stops irqbalance, as placing an interrupt does.
      irq_napi_cpu:
        type: str
        description: The CPU of the card's NAPI threads.
      irq_napi_priority:
        type: int
        description: Their SCHED_FIFO priority.
      irq_settings:
        type: dict
        description: The same settings, by their names in a profile. Alone, an empty map undoes them.
