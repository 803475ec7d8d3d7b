- name: Read each setting from the live kernel
  jitterlab.lab.tuning_info:
    profile: "{{ provision_profile }}"
    strict: true
  register: provision_verified
