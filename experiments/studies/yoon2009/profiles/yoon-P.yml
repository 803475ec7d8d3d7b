description: Yoon's P, the highest real-time priority
extends: yoon-none
settings:
  probe.priority: 99
