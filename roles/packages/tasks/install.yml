# packages_order is what programs_info or kernel_source returned.
- name: Install the packages
  vars:
    # Without a terminal of its own, dpkg says on standard error why a package failed.
    __packages_apt: [apt-get, -qy, -o, DPkg::Lock::Timeout=300, -o, Dpkg::Use-Pty=0]
    __packages_commands:
      apt-get: "{{ __packages_apt + ['install', '--no-install-recommends', '--no-remove', '--allow-downgrades', '--'] }}"
      dnf-command: "{{ ['dnf', '-y', 'install'] + (['--enablerepo', packages_order.repository] if packages_order.repository else []) }}"
  block:
    - name: Update apt's lists
      jitterlab.lab.apt_lists:
      when: packages_order.installer in ['apt', 'apt-get']

    - name: Install with apt
      ansible.builtin.apt:
        name: "{{ packages_order.packages }}"
        install_recommends: false
        fail_on_autoremove: true
        lock_timeout: 300
      when: packages_order.installer == 'apt'

    - name: Install with dnf
      ansible.builtin.dnf:
        name: "{{ packages_order.packages }}"
        enablerepo: "{{ packages_order.repository or omit }}"
        lock_timeout: 300
      when: packages_order.installer == 'dnf'

    - name: Install package files, or where Ansible's module cannot run
      ansible.builtin.command:
        argv: "{{ __packages_commands[packages_order.installer] + packages_order.packages }}"
        expand_argument_vars: false
      environment: {DEBIAN_FRONTEND: noninteractive}
      changed_when: true
      when: packages_order.installer in __packages_commands
  rescue:
    - name: Say why it failed
      ansible.builtin.fail:
        msg: >-
          cannot install {{ packages_order.packages | join(', ') }}:
          {{ ansible_failed_result.stderr | default(ansible_failed_result.msg, true) }}
          {{ ansible_failed_result.failures | default([]) | join('; ') }}
