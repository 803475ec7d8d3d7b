description: Onarheim's tickless isolated CPUs, with the network stack left as it is
# The thesis has no cpuset. The shield stays, as some stressors reset their own affinity.
extends: rt-tickless
settings:
  probe.socket_priority: null
  qdisc: null
  nic.steering: null
  # Interrupt threads keep priority 50, below the responder's 80.
  irq_priority: null
