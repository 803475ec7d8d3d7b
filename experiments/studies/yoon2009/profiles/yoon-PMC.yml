description: Yoon's highest priority, locked memory and shielded CPU
extends: yoon-PC
settings:
  probe.lock_memory: true
