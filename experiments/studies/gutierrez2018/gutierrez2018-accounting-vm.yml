# gutierrez2018-accounting for emulated guests: one kernel, and a tenth of the slots.
description: Gutiérrez et al. 2018's receive work in short runs, with loads scaled down for an emulator
probe: {transport: udp, size: 500, period: 10ms}
duration: 3s
trace: {accounting: server, spikes: 2}
matrix:
  profile: [no-rt]
  load: [idle, {name: rx-overload, rate: 20M}]
