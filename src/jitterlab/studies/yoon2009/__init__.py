"""Yoon et al. 2009: the period of a 1 ms control loop under nine tunings."""

from jitterlab.studies.study import study_in
from jitterlab.studies.yoon2009.cells import TUNINGS

STUDY = study_in(
    __name__,
    citation="Yoon et al. 2009, Real-Time Performance Analysis in Linux-Based Robotic Systems",
    setup={
        "timing": "real, on a robot's controller",
        "machines": "4 CPUs, x86 at 2.4 GHz, 2 GB",
        "kernels": "2.6.26.8-rt16",
        "link": "EtherCAT to 59 real devices",
        "profiles": "; ".join(TUNINGS),
        "loads": "idle; disk writes, hackbench, a ping flood and du together",
        "length of a cell": "1 x 600 s",
    },
    metric="period",
)
