- name: Install the missing stressors
  ansible.builtin.include_role:
    name: jitterlab.lab.packages
    rolespec_validate: false
  vars:
    packages_programs: "{{ stressors_programs }}"
  when: jitterlab_install_packages | default(true) | bool
