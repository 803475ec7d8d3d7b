- name: Boot the kernel and arguments that were first found
  jitterlab.lab.boot_selection:
    restore: true
    allow_reboot: "{{ kernel_cmdline_allow_reboot }}"
    timeout: "{{ kernel_cmdline_timeout }}"
