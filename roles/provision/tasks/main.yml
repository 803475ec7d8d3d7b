- name: Fire the guards
  ansible.builtin.import_tasks: preflight.yml

- name: Get the tools for the link
  when: __provision_plan.tools | length > 0
  block:
    - name: Install them
      ansible.builtin.include_tasks: tools.yml
      vars:
        __provision_tools: "{{ __provision_plan.tools }}"

    - name: Examine the link with them
      ansible.builtin.include_tasks: preflight.yml

- name: Change the kernel or its command line
  ansible.builtin.include_tasks: boot.yml
  when: __provision_plan.boot

- name: Load the kernel modules for the qdisc and the VLAN
  community.general.modprobe:
    name: "{{ item }}"
  loop: "{{ __provision_plan.modules }}"

- name: Apply the live settings and keep them over reboots
  jitterlab.lab.tuning:
    profile: "{{ __provision_plan.profile }}"
    settings: "{{ __provision_plan.settings }}"
    section: "{{ provision_part | default(omit) }}"
  when: __provision_plan.boot or (__provision_plan.changes + __provision_plan.tools) | length > 0
