argument_specs:
  main:
    short_description: Set up the test link's card, address and VLAN
    options:
      nic_interface:
        type: str
        description: The test link. By default, this host's in benches.
      nic_channels:
        type: int
        description: The number of queues.
      nic_coalesce:
        type: dict
        description: Interrupt coalescing, by the names of ethtool -C.
      nic_offload:
        type: dict
        description: Offloads, by the names of ethtool -K.
      nic_eee:
        type: bool
        description: Energy-Efficient Ethernet.
      nic_steering:
        type: str
        choices: [peer, vlan]
        description: What picks the packets for the probe's receive queue.
      nic_vlan:
        type: int
        description: The VLAN between client and server.
      nic_vlan_priority_map:
        type: str
        description: Socket priority to VLAN priority, as in "4:6 3:5".
      nic_ring:
        type: dict
        description: The sizes of the rx and tx rings.
      nic_pause:
        type: dict
        description: Pause frames, by the names of ethtool -A.
      nic_aspm:
        type: bool
        description: Power saving on the card's PCIe link.
      nic_napi:
        type: dict
        description: The keys threaded, defer_hard_irqs and gro_flush_timeout.
      nic_settings:
        type: dict
        description: The same settings, by their names in a profile. Alone, an empty map undoes them.
