- name: Remove the guests
  jitterlab.lab.vm_lab:
    state: absent
    folder: "{{ vm_lab_dir }}"
