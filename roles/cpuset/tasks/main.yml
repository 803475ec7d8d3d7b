- name: Check that the host has systemd, cgroup v2 and a CPU to spare
  jitterlab.lab.tuning_preflight:
    section: cpuset
    settings:
      shield: "{{ cpuset_shield | default(omit) }}"
    more_settings: "{{ cpuset_settings | default(omit) }}"
  register: __cpuset_plan

- name: Confine systemd's slices and the loads to the housekeeping CPUs
  jitterlab.lab.tuning:
    section: cpuset
    settings: "{{ __cpuset_plan.settings }}"
