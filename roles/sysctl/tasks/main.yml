- name: Check that the kernel has these knobs
  jitterlab.lab.tuning_preflight:
    section: sysctl
    settings:
      sysctl: "{{ sysctl_parameters | default(omit, true) }}"
      sysfs: "{{ sysctl_sysfs | default(omit, true) }}"
      fair_server_runtime: "{{ sysctl_fair_server_runtime | default(omit) }}"
      workqueue_cpus: "{{ sysctl_workqueue_cpus | default(omit) }}"
      power.governor: "{{ sysctl_governor | default(omit) }}"
      power.max_idle_latency: "{{ sysctl_max_idle_latency | default(omit) }}"
      power.turbo: "{{ sysctl_turbo | default(omit) }}"
      ksoftirqd_priority: "{{ sysctl_ksoftirqd_priority | default(omit) }}"
      ktimers_priority: "{{ sysctl_ktimers_priority | default(omit) }}"
      rcu_priority: "{{ sysctl_rcu_priority | default(omit) }}"
    more_settings: "{{ sysctl_settings | default(omit) }}"
  register: __sysctl_plan

- name: Write the sysctls and the files in /sys
  jitterlab.lab.tuning:
    section: sysctl
    settings: "{{ __sysctl_plan.settings }}"
