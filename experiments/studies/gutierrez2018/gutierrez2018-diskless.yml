# gutierrez2018-local for a virtual machine, which its hypervisor may pause under disk load.
description: Gutiérrez et al. 2018 with per-process tuning only and loads that keep off the disk
probe: {transport: udp, size: 500, period: 1ms, deadline: 1ms, socket_priority: 4, warmup: 500ms}
duration: 3s
repeats: 5
matrix:
  mode: [ping]
  profile: [as-found, fifo-locked, fifo-locked-pinned]
  load: [idle, stress-diskless, tx-traffic, rx-traffic, rx-overload]
