# Silva, Almeida, Sousa, Marau: Temporal behavior of Ethernet communications: Impact of the
# operating system and protocol stack. Each bench does the cells that fit it and skips the others,
# so give every bench its `link`. The paper's other two systems are benches that run `as-found`:
# a board with a stripped-down Linux, and an RTOS as an unmanaged server (UDP and TCP only).
description: Silva et al. 2010, round trips by socket type, payload, kernel and link
probe: {period: 0}
count: 10000
matrix:
  profile: [stock, rt, as-found]
  link: [direct, switched]
  transport: [raw, udp, tcp]
  size: [46, 64, 128, 256, 512, 1024, 1500]
