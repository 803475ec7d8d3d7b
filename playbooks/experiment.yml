# ansible-playbook playbooks/experiment.yml -e experiment=NAME_OR_PATH
#     [-e campaign=NAME] [-e duration=10s] [-e data_dir=DIR] [-e allow_reboot=true]
# With --check it only validates the experiment and prints the plan.
- name: Plan
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Validate the experiment
      jitterlab_campaign: {step: open}
      register: __opened

    - name: Bring the local lab up
      ansible.builtin.include_role: {name: local_lab, tasks_from: up}
      vars:
        local_lab_process: "{{ __opened.process }}"
      when: jitterlab_lab | default('') == 'local' and not ansible_check_mode

# localhost takes part in each play, so that the playbook reaches its end even if every host fails.
- name: Take the hosts
  hosts: &members "{{ ['localhost'] + hostvars.localhost.__opened.hosts | default([]) }}"
  gather_facts: false
  vars: &shared
    __campaign: "{{ hostvars.localhost.__opened }}"
  tasks:
    - name: Claim the hosts, and fetch what an earlier run left
      when: inventory_hostname in __campaign.hosts and not ansible_check_mode
      block:
        - name: Claim the host
          jitterlab_host: {step: survey}
          register: __survey

        - name: Follow a campaign that is still measuring
          jitterlab_host: {step: reattach}

        - name: Fetch its runs
          ansible.builtin.import_tasks: tasks/collect.yml
      rescue: &rescue
        - name: Take the bench out of the campaign
          jitterlab_host:
            step: fail
            message: "{{ ansible_failed_result.msg | default('failed') }}"

    - name: Share out what is missing
      jitterlab_campaign: {step: schedule}
      register: __schedule
      when: inventory_hostname == 'localhost' and not ansible_check_mode

- name: Measure
  hosts: *members
  gather_facts: false
  vars: *shared
  tasks:
    - name: Measure each group of cells
      when: inventory_hostname in __campaign.hosts and not ansible_check_mode
      block:
        - name: Check the space
          jitterlab_host: {step: prepare}
          register: __prepared

        - name: Build the probe
          ansible.builtin.include_role: {name: responder}
          vars:
            responder_xdp: "{{ __survey.needs_xdp }}"
          when: __prepared.has_work and __survey.needs_probe

        - name: Install the stressors
          ansible.builtin.include_role: {name: stressors}
          vars:
            stressors_programs: "{{ __survey.missing }}"
          when: __prepared.has_work and __survey.missing | length > 0

        - name: Provision and measure
          ansible.builtin.include_tasks: tasks/stage.yml
          loop: "{{ hostvars.localhost.__schedule.stages | default([]) }}"
          loop_control: {loop_var: __stage}
      rescue: *rescue

- name: Finish
  ansible.builtin.import_playbook: plays/finish.yml
