argument_specs:
  main:
    short_description: Give the probe a traffic class of its own
    options:
      qdisc_interface:
        type: str
        description: The test link. By default, this host's in benches.
      qdisc_kind:
        type: str
        choices: [mqprio, prio, cbs, etf, taprio]
        description: The queueing discipline.
      qdisc_bulk_rate:
        type: str
        description: The limit of prio's bulk class, as in 50M or 90%.
      qdisc_reserved_rate:
        type: str
        description: What cbs shapes the first class to.
      qdisc_delta:
        type: str
        description: How early etf hands a packet on.
      qdisc_cycle:
        type: str
        description: The length of taprio's schedule.
      qdisc_window:
        type: str
        description: How long taprio opens the timed class in each cycle.
      qdisc_offload:
        type: bool
        description: Has the card carry out etf or taprio.
      qdisc_settings:
        type: dict
        description: The same settings, by their names in a profile. Alone, an empty map undoes them.
