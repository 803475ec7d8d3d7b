# The end of experiment.yml and stop.yml.
- name: Let the hosts go
  hosts: "{{ ['localhost'] + hostvars.localhost.__opened.hosts | default([]) }}"
  gather_facts: false
  vars:
    __campaign: "{{ hostvars.localhost.__opened }}"
  module_defaults:
    jitterlab.lab.campaign: {session: "{{ __campaign.session }}"}
    jitterlab.lab.campaign_host: {session: "{{ __campaign.session }}"}
  tasks:
    - name: Release the host
      jitterlab.lab.campaign_host: {state: released}
      when: inventory_hostname in __campaign.hosts and not ansible_check_mode
      failed_when: false # A host that keeps its claim is named by the next campaign.

    - name: Close the campaign
      when: inventory_hostname == 'localhost' and not ansible_check_mode
      block:
        - name: Take the local lab down
          ansible.builtin.include_role: {name: jitterlab.lab.local_lab, tasks_from: down}
          vars:
            local_lab_campaign: "{{ __campaign.name }}"
            local_lab_process: "{{ __campaign.process }}"
          when: jitterlab_lab | default('') == 'local'
      always:
        - name: Sum up
          jitterlab.lab.campaign: {state: closed}
