argument_specs:
  main:
    short_description: Put jitterprobe on a host
    options:
      responder_binary:
        type: str
        default: ""
        description: A jitterprobe on the controller, built for this host, to copy instead of building.
      responder_xdp:
        type: bool
        default: false
        description: Also build a probe with AF_XDP, if the host has or can install libxdp.
