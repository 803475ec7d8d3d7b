# onarheim2024-cyclictest for an emulated guest. hackbench has a tenth of its processes.
description: Onarheim 2024's baseline in short runs, with hackbench scaled down for an emulator
profile: onarheim
probe: {mode: cyclictest, period: 1ms}
count: 1000
matrix:
  cpu: [housekeeping, isolated]
  settings.sysctl.kernel.timer_migration: [0, 1]
  load: [idle, {name: h4, groups: 1}]
