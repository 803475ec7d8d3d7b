description: UDP from the traffic host to the server, at the rate that overloaded Gutiérrez's board
extends: rx-traffic
# An overloaded receiver drops packets, so less has to arrive.
parameters: {rate: 200M, min_share: 0.5}
