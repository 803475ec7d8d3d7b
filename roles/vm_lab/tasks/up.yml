- name: Start the guests
  jitterlab.lab.vm_lab:
    state: present
    folder: "{{ vm_lab_dir }}"
    benches: "{{ benches | default({}) }}"
    release: "{{ vm_lab_release }}"
    cpus: "{{ vm_lab_cpus }}"
    memory_mib: "{{ vm_lab_memory_mib }}"
    lifetime: "{{ vm_lab_lifetime }}"
    packages: "{{ vm_lab_packages }}"
    preinstalled: "{{ vm_lab_preinstalled }}"
    edu: "{{ vm_lab_edu }}"
    devices: "{{ vm_lab_devices }}"
    kind: "{{ vm_lab_kind }}"
    card: "{{ vm_lab_card }}"
    mirror: "{{ vm_lab_mirror }}"
