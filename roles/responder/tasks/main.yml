- name: Build the probe
  jitterlab_call:
    function: toolchain.build
    install_compiler: "{{ jitterlab_install_packages | default(true) | bool }}"
    xdp: "{{ responder_xdp | bool }}"
  when: responder_binary | length == 0

- name: Use a ready-built probe
  when: responder_binary | length > 0
  block:
    - name: Find its place
      jitterlab_call: {function: toolchain.locate}
      register: __responder_place

    - name: Copy it
      ansible.builtin.copy:
        src: "{{ responder_binary }}"
        dest: "{{ __responder_place.path }}"
        mode: "0755"
