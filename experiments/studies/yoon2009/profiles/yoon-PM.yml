description: Yoon's highest priority and locked memory
extends: yoon-P
settings:
  probe.lock_memory: true
