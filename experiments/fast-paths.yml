# A host without SO_BUSY_POLL, AF_XDP or libxdp skips the cells that need it.
description: UDP with and without busy polling, against raw Ethernet and AF_XDP
probe: {size: 500, period: 1ms, priority: 80, lock_memory: true}
duration: 2s
repeats: 5
matrix:
  - transport: [udp]
    busy_poll: ["off", 50us]
  - transport: [raw, xdp]
