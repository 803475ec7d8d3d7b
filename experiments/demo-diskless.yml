# What `make demo` measures: demo for any machine, as a hypervisor may pause its guest under disk load.
description: UDP, TCP, raw Ethernet and a control loop at 1 kHz, idle and under CPU and network load that keeps off the disk
probe: {size: 500, period: 1ms, deadline: 1ms, priority: 80, lock_memory: true, warmup: 500ms}
duration: 5s
requirement: {deadline: 1ms, max_miss_rate: 0.01}
matrix:
  - mode: [ping]
    transport: [udp, tcp, raw]
    load: [idle, stress-diskless, rx-traffic]
  - mode: [cycle]
    load: [idle, stress-diskless, rx-traffic]
