# What is left of yoon2009 without host-wide tuning. In the paper's letters, the first four profiles
# are no tuning, M, P and PM. The last two only pin the loop: its CPU is not shielded, as in C.
description: Yoon et al. 2009 with per-process tuning only and a light load, on the running kernel
probe: {mode: cycle, transport: ethercat, devices: 59, readers: 3, period: 1ms, sleep: relative}
count: 2000
repeats: 5
server: {profile: fifo-locked, load: idle}
matrix:
  profile: [as-found, locked, fifo, fifo-locked, fifo-locked-pinned, fifo-locked-pinned-spin]
  load: [idle, yoon-light]
