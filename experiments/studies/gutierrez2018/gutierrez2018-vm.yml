# gutierrez2018 for emulated guests, which cannot carry the paper's rates.
description: Gutiérrez et al. 2018 in short runs, with loads scaled down for an emulator
probe: {transport: udp, size: 500, period: 1ms, deadline: 1ms}
duration: 2s
# This order starts with the stock kernel, which saves the guests a reboot.
seed: 2
settings: {nic.vlan: 2}
matrix:
  - mode: [ping]
    profile: &profiles [no-rt, rt-normal, rt-affinities, rt-isolation]
    load:
      - idle
      - {name: stress, workers: 1, vm_bytes: 32M}
      - {name: tx-traffic, rate: 1M}
      - {name: rx-traffic, rate: 1M}
      - {name: rx-overload, rate: 2M}
  - mode: [cyclictest]
    profile: *profiles
    load: [idle]
    # An idle server takes part, so that the baselines need no provisioning of their own.
    server.load: [idle]
