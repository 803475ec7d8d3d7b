description: Silva's stripped-down Linux, with no real-time patch, modules or display
# The paper gives no configuration. Unlike its board, a host needs a disk, so that driver stays.
settings:
  kernel: stock
  kernel.config:
    HZ_PERIODIC: y
    NO_HZ_FULL: n
    CPUSETS: n
    GPIOLIB: n
    UIO: n
    NET_SCHED: n
    VLAN_8021Q: n
