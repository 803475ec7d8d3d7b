- name: Find the kernel packages that the host needs
  jitterlab.lab.kernel_source:
    kernel: "{{ rt_kernel_flavour }}"
    package_files: "{{ rt_kernel_package_files }}"
    build: "{{ rt_kernel_build }}"
    build_jobs: "{{ rt_kernel_build_jobs }}"
    allow_install: "{{ jitterlab_install_packages | default(true) }}"
  register: rt_kernel_needed

- name: Install them, without changing the default kernel
  ansible.builtin.include_tasks: install.yml
  when: rt_kernel_needed.installer is not none
