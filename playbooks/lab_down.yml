- name: Take the lab down
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the hosts
      ansible.builtin.include_role:
        name: jitterlab.lab.{{ jitterlab_lab }}_lab
        tasks_from: down
      when: jitterlab_lab is defined
