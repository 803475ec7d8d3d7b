- name: Return the hosts to how they were first found
  hosts: all
  gather_facts: false
  tasks:
    - name: Restore
      ansible.builtin.import_role:
        name: jitterlab.lab.provision
        tasks_from: restore
