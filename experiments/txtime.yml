# It sets a qdisc, so the local lab skips it. Read it with --metric response, which runs from the
# slot's time: a round trip includes the wait for the launch time.
description: Requests sent at once, and at a launch time under etf and taprio
probe: {size: 500, period: 1ms, priority: 80, lock_memory: true, timestamps: software}
duration: 10s
matrix:
  - txtime: ["off"]
    client.settings.qdisc: [mqprio]
    load: [idle, stress]
  - txtime: [500us]
    client.settings.qdisc: [etf, taprio]
    load: [idle, stress]
