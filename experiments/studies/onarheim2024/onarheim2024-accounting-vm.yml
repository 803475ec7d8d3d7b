# onarheim2024-accounting for emulated guests. hackbench has a tenth of its processes.
description: Onarheim 2024's softirq accounting in short runs, with hackbench scaled down for an emulator
profile: onarheim
probe: {period: 10ms}
duration: 5s
trace: {accounting: server}
matrix:
  transport: [udp, tcp]
  server.load: [idle, {name: h4, groups: 1}]
