argument_specs:
  main:
    short_description: Take a host to a tuning profile
    options:
      provision_profile:
        type: str
        default: ""
        description: A profile's name or path. Beside provision_settings it is only a label.
      provision_settings:
        type: dict
        description: Settings to use in place of a profile's.
      provision_part:
        type: str
        choices: [nic, qdisc, sysctl, cpuset, irq]
        description: Replace only this section of the host's settings, as the role of that name does.
      provision_rollback_after: &rollback
        type: str
        default: 60s
        description: How long a change to the link that Ansible uses waits to be confirmed.
  verify:
    short_description: Read the live kernel against a profile
    options:
      provision_profile:
        type: str
        default: ""
        description: A profile's name or path. By default, what the host was provisioned with.
  restore:
    short_description: Return a host to how it was first found
    options:
      provision_rollback_after: *rollback
