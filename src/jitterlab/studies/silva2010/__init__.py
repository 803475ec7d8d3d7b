"""Silva et al.: round trips by socket type, payload and operating system."""

from jitterlab.studies.study import study_in

STUDY = study_in(
    __name__,
    citation="Silva et al., Temporal behavior of Ethernet communications",
    setup={
        "timing": "real, between two machines",
        "machines": "quad-core PCs at 2.5 and 2.66 GHz; an AVR32 board at 140 MHz",
        "kernels": "Ubuntu, stock and RT; 2.6.24 on the board; QNX Neutrino",
        "link": "direct and switched, at 1000 Mbit/s; the board at 100 Mbit/s",
        "loads": "idle",
        "length of a cell": "1 x 10,000 samples",
    },
)
