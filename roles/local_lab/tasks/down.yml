- name: Remove the namespaces
  jitterlab.lab.local_lab:
    state: absent
    name: "{{ local_lab_name }}"
    campaign: "{{ local_lab_campaign }}"
    process: "{{ local_lab_process }}"
  register: __local_lab_down

- name: Say why the lab stays
  ansible.builtin.debug:
    msg: "{{ __local_lab_down.kept }}"
  when: __local_lab_down.kept is defined
