# ansible-playbook playbooks/audit.yml [-e audit_user=NAME] [-e audit_interface=IF]
# Lists what stands in the way of a real-time loop. It changes nothing, and needs no root.
- name: Audit the hosts
  hosts: all
  gather_facts: false
  tasks:
    - name: Read and judge
      jitterlab.lab.audit:
        user: "{{ audit_user | default(omit) }}"
        interface: "{{ audit_interface | default(omit) }}"
      vars:
        ansible_become: "{{ audit_become | default(false) }}"
