description: Gutiérrez et al. 2018; where the server does its receive work, and what causes the spikes
probe: {transport: udp, size: 500, period: 1ms, deadline: 1ms}
duration: 1m
repeats: 3
settings: {nic.vlan: 2}
trace: {accounting: server, spikes: 10}
matrix:
  profile: [no-rt, rt-normal, rt-affinities, rt-isolation]
  load: [idle, rx-traffic, rx-overload]
