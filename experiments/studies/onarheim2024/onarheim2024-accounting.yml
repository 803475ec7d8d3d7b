description: Onarheim 2024, section 4.3.3; the Ethernet softirq with and without load
profile: onarheim
probe: {period: 10ms}
duration: 1m
trace: {accounting: server}
matrix:
  transport: [udp, tcp]
  server.load: [idle, h4]
