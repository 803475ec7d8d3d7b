description: Yoon's PMC with S, spinning through the last 50 us of each sleep
extends: yoon-PMC
settings:
  probe.spin: 50us
