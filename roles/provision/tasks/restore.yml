- name: Check that the host can be restored
  jitterlab.lab.tuning_preflight:
    state: absent
  register: __provision_plan

- name: Undo the live settings
  jitterlab.lab.tuning:
    state: absent
  when: __provision_plan.changes | length > 0

- name: Boot the first kernel, with its first arguments
  ansible.builtin.include_role:
    name: jitterlab.lab.kernel_cmdline
    tasks_from: restore
  vars:
    kernel_cmdline_allow_reboot: "{{ allow_reboot | default(false) | bool }}"
  when: __provision_plan.boot

- name: Remove the kernels that were installed
  ansible.builtin.include_role:
    name: jitterlab.lab.rt_kernel
    tasks_from: restore
  when: __provision_plan.boot

- name: Remove the lab's tools, records and code
  jitterlab.lab.tuning_records:
    state: absent
