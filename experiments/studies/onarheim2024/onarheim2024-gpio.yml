# The GPIO row of Onarheim's Table 3.2, with the kernel's driver as it is and with IRQF_NO_THREAD.
# The server is the system under test. The inventory names each end's chip and lines.
# The line's interrupt stays on the housekeeping CPUs, as in the thesis.
description: Onarheim 2024, GPIO round trips by driver, way of waiting and responder's CPU
profile: onarheim
probe: {transport: gpio}
duration: 1m
matrix:
  server.profile: [onarheim-kernel, onarheim-no-thread]
  server.poll: ["off", 5us]
  server.cpu: [housekeeping, isolated]
  period: [1ms, 10ms, 1s]
  server.load: [idle, h1, h2, h3, h4]
