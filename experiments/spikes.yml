# Then `jitterlab explain` and `jitterlab accounting`. See docs/tracing.md.
description: What delays a 1 ms loop under stress
probe: {size: 500, period: 1ms, deadline: 1ms, priority: 80, lock_memory: true}
duration: 1m
load: stress
trace: {spikes: 10, threshold: 500us, accounting: true}
