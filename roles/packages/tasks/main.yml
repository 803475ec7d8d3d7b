- name: Find the missing programs
  jitterlab.lab.programs_info:
    programs: "{{ packages_programs }}"
    allow_install: "{{ jitterlab_install_packages | default(true) }}"
  register: packages_result
  changed_when: packages_result.packages | default([]) | length > 0 and not packages_result.installer

- name: Install their packages
  ansible.builtin.include_tasks: install.yml
  vars:
    packages_order: "{{ packages_result }}"
  when: packages_result.installer is not none
