# Onarheim's baseline (Listing 3.2, section 4.1). cyclictest runs on a bench's client, so here the
# client is the system under test, and a bench of one host will do.
description: Onarheim 2024, wake-up latency by kind of CPU, timer migration and load
profile: onarheim
probe: {mode: cyclictest, period: 1ms}
count: 100000
matrix:
  cpu: [housekeeping, isolated]
  settings.sysctl.kernel.timer_migration: [0, 1]
  # The thesis says only "high load".
  load: [idle, h4]
