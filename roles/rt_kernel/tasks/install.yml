- name: Pin the default kernel, and open the journal
  jitterlab.lab.kernel_journal:
    state: open

- name: Install the kernel
  block:
    - name: Copy the package files
      ansible.builtin.copy:
        src: "{{ __rt_kernel_file }}"
        dest: "{{ rt_kernel_needed.upload_dir }}/"
        mode: "0644"
      loop: "{{ rt_kernel_needed.uploads }}"
      loop_control: {loop_var: __rt_kernel_file}

    - name: Install the packages
      ansible.builtin.include_role:
        name: jitterlab.lab.packages
        tasks_from: install
      vars:
        packages_order: "{{ rt_kernel_needed }}"

    - name: Record what came, and check that it is the kernel
      jitterlab.lab.kernel_journal:
        state: installed
        kernel: "{{ rt_kernel_flavour }}"
        package_files: "{{ rt_kernel_needed.package_files }}"
  always:
    - name: Record what came of an installation that failed
      jitterlab.lab.kernel_journal:
        state: closed
        kernel: "{{ rt_kernel_flavour }}"
        package_files: "{{ rt_kernel_needed.package_files }}"
