- name: Download the packages
  jitterlab.lab.vm_lab:
    state: repository
    folder: "{{ vm_lab_repository_dir }}"
    architecture: "{{ vm_lab_repository_architecture }}"
    release: "{{ vm_lab_release }}"
    packages: "{{ vm_lab_packages }}"
    mirror: "{{ vm_lab_mirror }}"
