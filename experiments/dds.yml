# Needs ddsperf on both hosts: Debian's cyclonedds-tools. ROS 2's rmw_cyclonedds is the same library.
description: Round trips at 1 kHz through Cyclone DDS, between its own ddsperf at each end
probe:
  mode: command
  command: ddsperf -D {duration_s} -Q minmatch:1 -Q initwait:20 ping 1000Hz waitset
  period: 1ms
  priority: 80
server:
  probe:
    command: ddsperf pong waitset
duration: 10s
settle: 1s
requirement: {deadline: 1ms}
matrix:
  load: [idle, busy]
