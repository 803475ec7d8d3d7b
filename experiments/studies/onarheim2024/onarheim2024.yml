# Onarheim: Using the Linux Kernel PREEMPT_RT Patch in Mixed-Criticality Systems, MSc thesis,
# University of South-Eastern Norway, 2024. The Ethernet rows of Table 3.2.
# The server is the system under test. The client only measures, and is never loaded.
description: Onarheim 2024, Ethernet round trips by placement of interrupt and responder
profile: onarheim
duration: 1m
matrix:
  transport: [udp, tcp]
  server.settings.irq_cpu: [housekeeping, isolated]
  server.cpu: [housekeeping, isolated]
  period: [1ms, 10ms, 1s]
  server.load: [idle, h1, h2, h3, h4]
