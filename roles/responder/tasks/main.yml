- name: Find the probe's place
  jitterlab.lab.probe_info:
    xdp: "{{ responder_xdp }}"
  register: __responder
  changed_when: ansible_check_mode and not responder_binary and not __responder.built | default(true)

- name: Copy a ready-built probe
  ansible.builtin.copy:
    src: "{{ responder_binary }}"
    dest: "{{ __responder.path }}"
    mode: "0755"
  when: responder_binary | length > 0

- name: Build the probe
  ansible.builtin.include_tasks: build.yml
  when: responder_binary | length == 0 and not __responder.built
