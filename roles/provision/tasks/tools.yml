# The roles nic and qdisc include this too. Restoring removes what it installs.
- name: Install ethtool and tc
  ansible.builtin.include_role:
    name: jitterlab.lab.packages
    rolespec_validate: false
  vars:
    packages_programs: "{{ __provision_tools }}"

- name: Note their packages
  jitterlab.lab.tuning_records:
    packages: "{{ packages_result.packages }}"
  when: packages_result.packages | length > 0

- name: Stop without them
  ansible.builtin.fail:
    msg: tuning the link needs {{ packages_result.missing | join(' and ') }}; install it
  when: packages_result.missing | length > 0
