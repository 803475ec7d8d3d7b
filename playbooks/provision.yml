- name: Take the hosts to a tuning profile
  hosts: all
  gather_facts: false
  tasks:
    - name: Provision
      ansible.builtin.import_role:
        name: jitterlab.lab.provision
      vars:
        provision_profile: "{{ profile | default('') }}"
