# ansible-playbook playbooks/stop.yml [-e campaign=NAME] [-e data_dir=DIR]
# Ends a campaign, keeps its runs and frees its hosts. The cell in progress is kept as invalid.
- name: Find the campaign
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the inventory
      jitterlab.lab.campaign:
        state: stopping
        name: "{{ campaign | default(omit) }}"
        data_dir: "{{ data_dir | default(omit) }}"
        benches: "{{ benches | default(omit) }}"
      register: __opened

    - name: Bring the local lab up, in case it holds runs
      ansible.builtin.include_role: {name: jitterlab.lab.local_lab, tasks_from: up}
      vars:
        local_lab_process: "{{ __opened.process }}"
      when: jitterlab_lab | default('') == 'local'

- name: Stop
  hosts: "{{ ['localhost'] + hostvars.localhost.__opened.hosts | default([]) }}"
  gather_facts: false
  vars:
    __campaign: "{{ hostvars.localhost.__opened }}"
  module_defaults:
    jitterlab.lab.campaign: {session: "{{ __campaign.session }}"}
    jitterlab.lab.campaign_host: {session: "{{ __campaign.session }}"}
  tasks:
    - name: Stop measuring
      when: inventory_hostname in __campaign.hosts
      block:
        - name: End the runner
          jitterlab.lab.campaign_host: {state: stopped}
      rescue: &rescue
        - name: Note the failure
          jitterlab.lab.campaign_host:
            state: failed
            reason: "{{ ansible_failed_result.msg | default('failed') }}"

    - name: Let the campaign's own playbook finish
      jitterlab.lab.campaign: {state: taken_over}
      when: inventory_hostname == 'localhost'

    - name: Collect what is left
      when: inventory_hostname in __campaign.hosts
      block:
        - name: Fetch the runs
          ansible.builtin.import_tasks: tasks/collect.yml
      rescue: *rescue

- name: Finish
  ansible.builtin.import_playbook: plays/finish.yml
