# Gutiérrez, Usategui San Juan, Zamalloa Ugarte, Mayoral Vilches: Real-time Linux communications,
# arXiv:1808.10821. Needs a client, a server and a traffic host, and -e allow_reboot=true.
description: Gutiérrez et al. 2018, UDP round trips at 1 kHz under four tunings and five loads
probe: {transport: udp, size: 500, period: 1ms, deadline: 1ms}
count: 600000
# Socket priorities map to VLAN priorities one to one. The switch has to pass this VLAN.
settings: {nic.vlan: 2}
matrix:
  - mode: [ping]
    profile: &profiles [no-rt, rt-normal, rt-affinities, rt-isolation]
    load: [idle, stress, tx-traffic, rx-traffic, rx-overload]
  # The baselines. The paper does not say under which load it took them.
  - mode: [cyclictest]
    profile: *profiles
    load: [idle]
    duration: [1h]
