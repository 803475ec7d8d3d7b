- name: Boot the kernel and arguments on trial, and keep them
  jitterlab.lab.boot_selection:
    kernel: "{{ kernel_cmdline_kernel }}"
    arguments: "{{ kernel_cmdline_arguments }}"
    allow_reboot: "{{ kernel_cmdline_allow_reboot }}"
    timeout: "{{ kernel_cmdline_timeout }}"
    package_files: "{{ rt_kernel_needed.package_files | default(omit) }}"
