- name: Check that the host can take the profile
  jitterlab.lab.tuning_preflight:
    profile: "{{ provision_profile }}"
    settings: "{{ provision_settings | default(omit) }}"
    section: "{{ provision_part | default(omit) }}"
  register: __provision_plan
