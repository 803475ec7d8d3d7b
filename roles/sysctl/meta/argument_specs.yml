argument_specs:
  main:
    short_description: Set sysctls, files in /sys, the fair server, the workqueue mask and power management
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
      sysctl_settings:
        type: dict
        description: The same settings, by their names in a profile. Alone, an empty map undoes them.
