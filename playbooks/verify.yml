- name: Prove the hosts' tuning
  hosts: all
  gather_facts: false
  tasks:
    - name: Verify
      ansible.builtin.import_role:
        name: jitterlab.lab.provision
        tasks_from: verify
      vars:
        provision_profile: "{{ profile | default('') }}"
