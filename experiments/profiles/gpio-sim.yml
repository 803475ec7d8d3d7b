description: A small PREEMPT_RT kernel with simulated GPIO lines, for guests
settings:
  kernel: rt
  kernel.config.GPIO_SIM: y
