- name: Check that the link can carry the qdisc
  jitterlab.lab.tuning_preflight:
    section: qdisc
    interface: "{{ qdisc_interface | default(omit) }}"
    settings:
      qdisc: "{{ qdisc_kind | default(omit) }}"
      qdisc.bulk_rate: "{{ qdisc_bulk_rate | default(omit) }}"
      qdisc.reserved_rate: "{{ qdisc_reserved_rate | default(omit) }}"
      qdisc.delta: "{{ qdisc_delta | default(omit) }}"
      qdisc.cycle: "{{ qdisc_cycle | default(omit) }}"
      qdisc.window: "{{ qdisc_window | default(omit) }}"
      qdisc.offload: "{{ qdisc_offload | default(omit) }}"
    more_settings: "{{ qdisc_settings | default(omit) }}"
  register: __qdisc_plan

- name: Install ethtool and tc
  ansible.builtin.include_role:
    name: jitterlab.lab.provision
    tasks_from: tools
  vars:
    __provision_tools: "{{ __qdisc_plan.tools }}"
  when: __qdisc_plan.tools | length > 0

- name: Load the kernel modules that it needs
  community.general.modprobe:
    name: "{{ item }}"
  loop: "{{ __qdisc_plan.modules }}"

- name: Replace the link's qdisc
  jitterlab.lab.tuning:
    section: qdisc
    interface: "{{ qdisc_interface | default(omit) }}"
    settings: "{{ __qdisc_plan.settings }}"
