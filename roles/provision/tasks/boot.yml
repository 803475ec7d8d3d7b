- name: Install the kernel
  ansible.builtin.include_role:
    name: jitterlab.lab.rt_kernel
  vars:
    rt_kernel_flavour: "{{ __provision_plan.kernel }}"
    rt_kernel_build: "{{ __provision_plan.build }}"

- name: Boot it on trial, with its arguments
  ansible.builtin.include_role:
    name: jitterlab.lab.kernel_cmdline
  vars:
    kernel_cmdline_kernel: "{{ __provision_plan.kernel }}"
    kernel_cmdline_arguments: "{{ __provision_plan.cmdline }}"
    kernel_cmdline_allow_reboot: "{{ allow_reboot | default(false) | bool }}"
