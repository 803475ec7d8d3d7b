# onarheim2024 at one period, for emulated guests. Each hackbench has a tenth of its processes.
description: Onarheim 2024 in short runs at 10 ms, with hackbench scaled down for an emulator
profile: onarheim
duration: 2s
matrix:
  transport: [udp, tcp]
  server.settings.irq_cpu: [housekeeping, isolated]
  server.cpu: [housekeeping, isolated]
  period: [10ms]
  server.load:
    - idle
    - {name: h1, groups: 1}
    - {name: h2, groups: 1}
    - {name: h3, groups: 1}
    - {name: h4, groups: 1}
