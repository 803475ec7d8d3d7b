# yoon2009-local for a virtual machine, which its hypervisor may pause under disk load. The claims
# need p99.9 of each run, and the tables p99.99 of five runs together.
description: Yoon et al. 2009 with per-process tuning only and a light load that keeps off the disk
probe:
  {mode: cycle, transport: ethercat, devices: 59, readers: 3, period: 1ms, sleep: relative, warmup: 500ms}
count: 8000
repeats: 5
server: {profile: fifo-locked, load: idle}
matrix:
  profile: [as-found, locked, fifo, fifo-locked, fifo-locked-pinned, fifo-locked-pinned-spin]
  load: [idle, yoon-diskless]
