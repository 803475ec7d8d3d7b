# What is left of gutierrez2018 without host-wide tuning: one kernel, no queues, no placed
# interrupts and no shield. fifo-locked is nearest to the paper's no-rt or rt-normal, whichever
# kernel is running; fifo-locked-pinned is the process's half of rt-affinities.
description: Gutiérrez et al. 2018 with per-process tuning only, on the kernel that is running
probe: {transport: udp, size: 500, period: 1ms, deadline: 1ms, socket_priority: 4}
duration: 2s
repeats: 5
matrix:
  mode: [ping]
  profile: [as-found, fifo-locked, fifo-locked-pinned]
  load: [idle, stress, tx-traffic, rx-traffic, rx-overload]
