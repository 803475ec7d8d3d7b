description: Yoon's highest priority and shielded CPU
extends: yoon-C
settings:
  probe.priority: 99
