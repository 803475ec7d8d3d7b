# yoon2009 for emulated guests, which have neither the disk nor the speed for the paper's load.
description: Yoon et al. 2009 in short runs, with the load scaled down for an emulator
probe: {mode: cycle, transport: ethercat, devices: 59, readers: 3, period: 1ms, sleep: relative}
duration: 2s
server:
  profile: rt
  probe: {priority: 80, lock_memory: true}
  load: idle
matrix:
  profile: [yoon-none, yoon-M, yoon-C, yoon-MC, yoon-P, yoon-PM, yoon-PC, yoon-PMC, yoon-PMCS]
  load: [idle, yoon-light]
