argument_specs:
  main:
    short_description: Shield the isolated CPUs with cgroup v2
    options:
      cpuset_shield:
        type: bool
        description: Confines every login, service and load to the housekeeping CPUs.
      cpuset_settings:
        type: dict
        description: The same settings, by their names in a profile. Alone, an empty map undoes them.
