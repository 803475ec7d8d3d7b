"""Gutiérrez et al. 2018: UDP round trips at 1 kHz under four tunings."""

from jitterlab.studies.gutierrez2018.cells import PROFILES
from jitterlab.studies.study import study_in

STUDY = study_in(
    __name__,
    citation="Gutiérrez et al. 2018, Real-time Linux communications",
    setup={
        "timing": "real, on two boards",
        "machines": "2 CPUs, ARMv7",
        "kernels": "4.9.30; 4.9.30-rt21",
        "link": "switched endpoints in a line, 100/1000 Mbit/s, three transmit queues",
        "profiles": "; ".join(PROFILES),
        "loads": "idle; stress; 100 Mbit/s each way; 200 Mbit/s received",
        "length of a cell": "1 x 600,000 samples",
    },
)
