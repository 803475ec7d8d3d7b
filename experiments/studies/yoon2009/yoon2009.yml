# Yoon, Song, Lee: Real-Time Performance Analysis in Linux-Based Robotic Systems, Linux Symposium
# 2009. The client is the robot's controller, and the server plays its devices.
description: Yoon et al. 2009, the period of a 1 ms EtherCAT loop under nine tunings and two loads
probe: {mode: cycle, transport: ethercat, devices: 59, readers: 3, period: 1ms, sleep: relative}
duration: 10m
# Real devices answer in hardware, so their stand-in is never loaded and always has priority.
server:
  profile: rt
  probe: {priority: 80, lock_memory: true}
  load: idle
matrix:
  profile: [yoon-none, yoon-M, yoon-C, yoon-MC, yoon-P, yoon-PM, yoon-PC, yoon-PMC, yoon-PMCS]
  load: [idle, yoon]
