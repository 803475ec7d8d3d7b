# ansible-playbook playbooks/experiment.yml -e experiment=NAME_OR_PATH
#     [-e campaign=NAME] [-e duration=10s] [-e repeats=5] [-e data_dir=DIR]
#     [-e allow_reboot=true]
# With --check it only validates the experiment and prints the plan.
- name: Plan
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Validate the experiment
      jitterlab.lab.campaign:
        state: open
        experiment: "{{ experiment | default(omit) }}"
        duration: "{{ duration | default(omit) }}"
        name: "{{ campaign | default(omit) }}"
        data_dir: "{{ data_dir | default(omit) }}"
        benches: "{{ benches | default(omit) }}"
      register: __opened

    - name: Bring the local lab up
      ansible.builtin.include_role: {name: jitterlab.lab.local_lab, tasks_from: up}
      vars:
        local_lab_process: "{{ __opened.process }}"
      when: jitterlab_lab | default('') == 'local' and not ansible_check_mode

# localhost takes part in each play, so that the playbook reaches its end even if every host fails.
- name: Take the hosts
  hosts: &members "{{ ['localhost'] + hostvars.localhost.__opened.hosts | default([]) }}"
  gather_facts: false
  vars: &shared
    __campaign: "{{ hostvars.localhost.__opened }}"
  module_defaults: &session
    jitterlab.lab.campaign: {session: "{{ __campaign.session }}"}
    jitterlab.lab.campaign_host: {session: "{{ __campaign.session }}"}
  tasks:
    - name: Claim the hosts, and fetch what an earlier run left
      when: inventory_hostname in __campaign.hosts and not ansible_check_mode
      block:
        - name: Claim the host
          jitterlab.lab.campaign_host: {state: claimed}
          register: __survey

        - name: Follow a campaign that is still measuring
          jitterlab.lab.campaign_host: {state: reattached}

        - name: Fetch its runs
          ansible.builtin.import_tasks: tasks/collect.yml
      rescue: &rescue
        - name: Take the bench out of the campaign
          jitterlab.lab.campaign_host:
            state: failed
            reason: "{{ ansible_failed_result.msg | default('failed') }}"

    - name: Share out what is missing
      jitterlab.lab.campaign: {state: scheduled}
      register: __schedule
      when: inventory_hostname == 'localhost' and not ansible_check_mode

- name: Measure
  hosts: *members
  gather_facts: false
  vars: *shared
  module_defaults: *session
  tasks:
    - name: Measure each group of cells
      when: inventory_hostname in __campaign.hosts and not ansible_check_mode
      block:
        - name: Answer on the ports
          jitterlab.lab.campaign_host: {state: listening}
          when: __survey.tries_ports | default(false)

        - name: Try the ports
          jitterlab.lab.campaign_host: {state: tried}
          when: __survey.tries_ports | default(false)

        - name: Check the space
          jitterlab.lab.campaign_host: {state: prepared}
          register: __prepared

        - name: Build the probe
          ansible.builtin.include_role: {name: jitterlab.lab.responder}
          vars:
            responder_xdp: "{{ __survey.needs_xdp }}"
          when: __prepared.has_work and __survey.needs_probe

        - name: Install the stressors
          ansible.builtin.include_role: {name: jitterlab.lab.stressors}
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
