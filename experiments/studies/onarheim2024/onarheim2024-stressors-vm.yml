# A few cells of onarheim2024-stressors, for emulated guests. `reboot` is one of the risky ones.
description: Onarheim 2024's sweep in short runs, over a few stressors with one worker each
profile: onarheim
probe: {period: 10ms}
duration: 2s
server: {load: {name: stressor, user: root, workers: 1}}
matrix:
  transport: [udp]
  server.load.stressor:
    [cache, cpu, fork, futex, hdd, mmap, pipe, reboot, switch, timer, tlb-shootdown, udp]
