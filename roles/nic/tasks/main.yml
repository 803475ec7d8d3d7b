- name: Check that the card can take the settings
  jitterlab.lab.tuning_preflight:
    section: nic
    interface: "{{ nic_interface | default(omit) }}"
    settings:
      nic.channels: "{{ nic_channels | default(omit) }}"
      nic.coalesce: "{{ nic_coalesce | default(omit, true) }}"
      nic.offload: "{{ nic_offload | default(omit, true) }}"
      nic.eee: "{{ nic_eee | default(omit) }}"
      nic.steering: "{{ nic_steering | default(omit) }}"
      nic.vlan: "{{ nic_vlan | default(omit) }}"
      nic.vlan_priority_map: "{{ nic_vlan_priority_map | default(omit) }}"
      nic.ring: "{{ nic_ring | default(omit, true) }}"
      nic.pause: "{{ nic_pause | default(omit, true) }}"
      nic.aspm: "{{ nic_aspm | default(omit) }}"
      nic.napi: "{{ nic_napi | default(omit, true) }}"
    more_settings: "{{ nic_settings | default(omit) }}"
  register: __nic_plan

- name: Install ethtool and tc
  ansible.builtin.include_role:
    name: jitterlab.lab.provision
    tasks_from: tools
  vars:
    __provision_tools: "{{ __nic_plan.tools }}"
  when: __nic_plan.tools | length > 0

- name: Load the kernel modules that it needs
  community.general.modprobe:
    name: "{{ item }}"
  loop: "{{ __nic_plan.modules }}"

- name: Set the card's queues, coalescing, offloads, steering, address and VLAN
  jitterlab.lab.tuning:
    section: nic
    interface: "{{ nic_interface | default(omit) }}"
    settings: "{{ __nic_plan.settings }}"
