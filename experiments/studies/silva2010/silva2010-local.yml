# One of Silva's tables, on the kernel that is running. inventory/local-direct joins client and
# server directly, as the paper's tables do; inventory/local puts a bridge between them.
description: Silva et al. 2010 with per-process tuning only, round trips by socket type and payload
probe: {period: 0, warmup: 50ms}
count: 2500
repeats: 5
# A CPU for each end, as the paper has a computer for each.
client: {probe: {cpu: housekeeping}}
server: {probe: {cpu: isolated}}
matrix:
  transport: [raw, udp, tcp]
  size: [46, 64, 128, 256, 512, 1024, 1500]
