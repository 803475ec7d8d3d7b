# onarheim2024-gpio, -pcie and their sweeps, for emulated guests with gpio-sim and QEMU's edu card:
# one period, the GPIO driver as it is, a tenth of hackbench's processes and a few stressors.
description: Onarheim 2024's GPIO and PCIe in short runs at 20 ms, with loads scaled down for an emulator
profile: onarheim
settings: {kernel.config.GPIO_SIM: y}
probe: {period: 20ms, timeout: 200ms}
duration: 2s
matrix:
  - transport: [gpio]
    server.poll: &waits ["off", 5us]
    server.cpu: &cpus [housekeeping, isolated]
    server.load: &loads [idle, {name: h4, groups: 1}]
  - transport: [uio]
    poll: *waits
    settings.irq_cpu: *cpus
    cpu: *cpus
    load: *loads
  - transport: [gpio]
    server.poll: *waits
    server.load: &stressor [{name: stressor, workers: 1}]
    server.load.stressor: &stressors [cpu, futex, timer]
  - transport: [uio]
    poll: *waits
    load: *stressor
    load.stressor: *stressors
