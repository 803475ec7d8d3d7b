description: The CPU, memory and file workers of `stress`, with the files in RAM. It keeps off the disk
# A hypervisor may pause its guest while it serves the disk. The I/O workers are left out, as all
# that they do is flush it.
extends: stress
jobs:
  - tool: stress-ng
    args: >-
      --cpu {workers} --cpu-method sqrt --vm {workers} --vm-bytes {vm_bytes}
      --hdd {workers} --hdd-bytes {hdd_bytes} --temp-path /dev/shm
