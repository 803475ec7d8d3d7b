# For `jitterlab export`. It changes nothing.
- name: Resolve a profile
  hosts: all
  gather_facts: false
  tasks:
    - name: Resolve it for the host
      jitterlab.lab.export_info:
        profile: "{{ profile }}"
        interface: "{{ export_interface | default(omit) }}"
