# One group of cells that need the hosts provisioned alike.
- name: Look up the profile
  jitterlab.lab.campaign_host: {state: entered, stage: "{{ __stage }}"}
  register: __entered

- name: Provision
  ansible.builtin.include_role: {name: jitterlab.lab.provision}
  vars:
    provision_profile: "{{ __entered.profile }}"
    provision_settings: "{{ __entered.settings }}"
  when: __entered.provision

- name: Start the server's and traffic host's runners
  jitterlab.lab.campaign_host: {state: standing_by, stage: "{{ __stage }}"}

- name: Measure
  jitterlab.lab.campaign_host: {state: measured, stage: "{{ __stage }}"}

- name: Fetch the runs
  ansible.builtin.import_tasks: collect.yml

- name: Go on after a power cycle
  ansible.builtin.include_tasks: stage.yml
  when: __published.again
