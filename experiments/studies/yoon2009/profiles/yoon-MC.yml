description: Yoon's locked memory and shielded CPU
extends: yoon-C
settings:
  probe.lock_memory: true
