description: Onarheim's tuning, on a kernel built with the options of the thesis's Listing 3.1
# PCI_J721E and PCI_J721E_HOST are left out: they drive the PCIe controller of his Arm board.
extends: onarheim
settings:
  kernel.config:
    NO_HZ_FULL: y
    CPUSETS: y
    CPU_FREQ: n
    RT_GROUP_SCHED: n
    GPIO_SYSFS: y
    PCI: y
    PCI_MSI: y
    # Not his: it gives a guest lines to measure.
    GPIO_SIM: y
