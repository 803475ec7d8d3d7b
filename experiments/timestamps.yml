description: Where a round trip's time goes, by transport and load
probe: {size: 500, period: 1ms, priority: 80, lock_memory: true, timestamps: software}
duration: 5s
matrix:
  transport: [udp, tcp, raw]
  load: [idle, stress]
