- name: Install the kernel, without making it the default
  jitterlab_boot_install:
    kernel: "{{ rt_kernel_flavour }}"
    package_files: "{{ rt_kernel_package_files }}"
    build: "{{ rt_kernel_build }}"
    build_jobs: "{{ rt_kernel_build_jobs }}"
