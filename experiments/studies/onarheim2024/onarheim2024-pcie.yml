# The PCIe row of Onarheim's Table 3.2. The card answers, so here the client is the system under
# test, and a bench of one host will do. It runs the transport that the inventory describes, and
# skips the other.
description: Onarheim 2024, PCIe round trips by way of waiting and placement of interrupt and probe
profile: onarheim
duration: 1m
matrix:
  transport: [uio, xdma]
  poll: ["off", 5us]
  settings.irq_cpu: [housekeeping, isolated]
  cpu: [housekeeping, isolated]
  period: [1ms, 10ms, 1s]
  load: [idle, h1, h2, h3, h4]
