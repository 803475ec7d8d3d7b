- name: Make the namespaces
  jitterlab.lab.local_lab:
    state: present
    name: "{{ local_lab_name }}"
    benches: "{{ benches }}"
    process: "{{ local_lab_process }}"
  # Another playbook that is just taking the lab down may remove the code of the first call.
  register: __local_lab_up
  until: __local_lab_up is succeeded
  retries: 1
  delay: 0
