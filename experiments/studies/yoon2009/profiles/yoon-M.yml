description: Yoon's M, locked memory
extends: yoon-none
settings:
  probe.lock_memory: true
