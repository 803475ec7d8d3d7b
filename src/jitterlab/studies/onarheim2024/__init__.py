"""Onarheim 2024: Ethernet, GPIO and PCIe round trips and wake-ups on isolated CPUs."""

from jitterlab.studies.study import study_in

STUDY = study_in(
    __name__,
    citation="Onarheim 2024, Using the Linux Kernel PREEMPT_RT Patch in Mixed-Criticality Systems",
    setup={
        "timing": "real, taken by a separate Zynq-7000 board",
        "machines": "8 CPUs, Arm Cortex-A72, of which 4 isolated",
        "kernels": "6.1 with PREEMPT_RT",
        "link": "Ethernet and GPIO to the measuring board, which is also the PCIe card",
        "loads": "idle; hackbench h1 to h4; 242 stress-ng stressors",
        "length of a cell": "1 x 60 s; cyclictest 1 x 100,000 samples",
    },
)
