- name: Install a compiler
  ansible.builtin.include_role:
    name: jitterlab.lab.packages
    rolespec_validate: false
  vars:
    packages_programs: [cc, make]

- name: Compile the probe
  community.general.make:
    chdir: "{{ __responder.source }}"
    target: install
    params: {DEST: "{{ __responder.path }}"}
    jobs: "{{ __responder.jobs }}"
  when: not ansible_check_mode # Which leaves no source on the host.

- name: Build a second probe, with AF_XDP
  when: responder_xdp | bool and not ansible_check_mode
  block:
    - name: Install libxdp, if the host can get it
      ansible.builtin.include_role:
        name: jitterlab.lab.packages
        rolespec_validate: false
        apply: {ignore_errors: true}
      vars:
        packages_programs: [libxdp]

    - name: Look for libxdp
      jitterlab.lab.programs_info:
        programs: [libxdp]
        allow_install: false
      register: __responder_libxdp

    - name: Compile the probe with it
      community.general.make:
        chdir: "{{ __responder.source }}"
        target: install
        params: {DEST: "{{ __responder.xdp_path }}", XDP: "1"}
        jobs: "{{ __responder.jobs }}"
      when: __responder_libxdp.missing | length == 0
