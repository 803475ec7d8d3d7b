# The inventory names each end's chip and lines: gpio: {device_file: /dev/gpiochip0, lines: [17, 27]}
description: An edge out and an edge back, on the interrupt and by polling
probe: {transport: gpio, period: 1ms, timeout: 100ms, priority: 80, lock_memory: true}
duration: 10s
matrix:
  client.poll: ["off", 5us]
  load: [idle, stress]
