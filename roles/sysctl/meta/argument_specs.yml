argument_specs:
  main:
    short_description: Set sysctls, files in /sys, the fair server, kernel threads, memory and power management
    options:
      sysctl_parameters:
        type: dict
        description: Values by the names of sysctls.
      sysctl_sysfs:
        type: dict
        description: Values by paths below /sys.
      sysctl_fair_server_runtime:
        type: str
        description: What normal tasks may take each second on the isolated CPUs.
      sysctl_workqueue_cpus:
        type: raw
        description: Where unbound kernel work runs.
      sysctl_governor:
        type: str
        description: The cpufreq governor of every CPU.
      sysctl_max_idle_latency:
        type: str
        description: Disables the idle states that take longer to leave.
      sysctl_turbo:
        type: bool
        description: Lets CPUs run above their base clock.
      sysctl_ksoftirqd_priority:
        type: int
        description: The SCHED_FIFO priority of ksoftirqd.
      sysctl_ktimers_priority:
        type: int
        description: The SCHED_FIFO priority of ktimers.
      sysctl_rcu_priority:
        type: int
        description: The SCHED_FIFO priority of RCU's threads.
      sysctl_settings:
        type: dict
        description: Any of the section's settings, by their names in a profile. Alone, an empty map undoes them.
