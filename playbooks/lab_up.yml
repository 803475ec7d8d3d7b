- name: Bring the lab up
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make the hosts
      ansible.builtin.include_role:
        name: jitterlab.lab.{{ jitterlab_lab }}_lab
        tasks_from: up
      when: jitterlab_lab is defined
