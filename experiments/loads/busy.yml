description: A worker for each CPU, with a memory and a cache worker. It keeps off the disk
parameters: {vm_bytes: 128M}
settle: 500ms
jobs:
  - tool: stress-ng
    args: --cpu 0 --cpu-method sqrt --vm 1 --vm-bytes {vm_bytes} --stream 1 --stream-l3-size 4M
