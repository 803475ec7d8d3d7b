# Three QEMU guests on the controller. playbooks/lab_up.yml starts them; see docs/vm-lab.md.
all:
  vars:
    jitterlab_lab: vm
    vm_lab_dir: "{{ lookup('env', 'XDG_CACHE_HOME') or '~/.cache' | expanduser }}/jitterlab/labs/vm"
    benches:
      vm:
        client:
          host: client
          address: 10.77.0.1
          interface: eth1
          # The lines and the card are there with -e vm_lab_devices=true.
          gpio: {device_file: /dev/gpiochip0, lines: [0, 1]}
          uio:
            device_file: /dev/uio0
            registers: {doorbell: "0x60:1", status: "0x24:1", reply: "0x64:1"}
        server:
          host: server
          address: 10.77.0.2
          interface: eth1
          gpio: {device_file: /dev/gpiochip0, lines: [0, 1]}
        traffic: {host: traffic, address: 10.77.0.3, interface: eth1}
  children:
    guests:
      hosts:
        client:
        server:
        traffic:
      vars:
        jitterlab_emulated: true
        ansible_python_interpreter: /usr/bin/python3
        ansible_pipelining: true
        ansible_ssh_timeout: 120
        ansible_ssh_args: >-
          -F {{ (vm_lab_dir ~ '/ssh_config') | expanduser | quote }}
          -o ControlMaster=auto -o ControlPersist=60s
        # Labs reuse host names, so each needs its own SSH control sockets.
        ansible_control_path: "%(directory)s/{{ (vm_lab_dir | hash)[:10] }}-%%h"
