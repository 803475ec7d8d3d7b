# ---
# jupyter:
#   jupytext:
#     formats: py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Do isolated CPUs protect an Ethernet, GPIO or PCIe responder from load?
#
# Onarheim, *Using the Linux Kernel PREEMPT_RT Patch in Mixed-Criticality Systems*, MSc thesis,
# University of South-Eastern Norway, 2024. Its results are charts, so only the figures in its
# prose can be compared.
#
# The experiments are `onarheim2024` (Ethernet), `onarheim2024-gpio` and `onarheim2024-pcie`, each
# with a sweep named `-stressors`, and `onarheim2024-cyclictest`. `campaign` may be a list, to show
# them together.
#
# Set `campaign` to a campaign of this study, relative to this folder. `dvc repro` runs the
# notebook once for each.

# %%
from jitterlab import studies

# %% tags=["parameters"]
campaign = [
    "../../data/raw/reference-onarheim2024-vm",
    "../../data/raw/reference-onarheim2024-cyclictest-vm",
    "../../data/raw/reference-onarheim2024-accounting-vm",
]

# %%
study = studies.load("onarheim2024", campaign, lab="../..")

# %%
study.table("stated")

# %% [markdown]
# ## Figures 4.1 to 4.3: wake-ups
#
# cyclictest on each kind of CPU, with timer migration on and off.

# %%
study.figure("figure-4.1")

# %%
study.figure("figure-4.2")

# %%
study.figure("figure-4.3")

# %%
study.table("wake-ups")

# %% [markdown]
# ## Figures 4.4 to 4.7, A.1 and A.2: GPIO
#
# The responder waits for the line's interrupt, or reads the line every 5 us. The interrupt is
# always on a housekeeping CPU. First the maxima and means with the kernel's driver as it is, then
# with edges handled in the hard interrupt (`IRQF_NO_THREAD`).

# %%
study.figure("figure-4.4")

# %%
study.figure("figure-A.1")

# %%
study.figure("figure-4.5")

# %%
study.figure("figure-4.5-mean")

# %%
study.figure("figure-4.6")

# %%
study.figure("figure-A.2")

# %%
study.figure("figure-4.7")

# %%
study.figure("figure-4.7-mean")

# %%
study.table("gpio")

# %% [markdown]
# ## Figures 4.9 and 4.10: GPIO against the stressors

# %%
study.figure("figure-4.9")

# %%
study.figure("figure-4.10")

# %%
study.table("gpio-stressors")

# %% [markdown]
# ## Figures 4.11 to 4.13: UDP
#
# Blue has the interrupt on an isolated CPU, and the darker shade the responder. h1 and h3 are
# hackbench on sockets, h2 and h4 on pipes.

# %%
study.figure("figure-4.11")

# %%
study.figure("figure-4.12")

# %%
study.figure("figure-4.13")

# %%
study.table("udp")

# %% [markdown]
# ## Figures 4.15 to 4.17: TCP

# %%
study.figure("figure-4.15")

# %%
study.figure("figure-4.16")

# %%
study.figure("figure-4.17")

# %%
study.table("tcp")

# %% [markdown]
# ## Figures 4.19, 4.20, A.3 and A.4: the Ethernet softirq
#
# These need a campaign of `onarheim2024-accounting`. Under h4 the thesis saw the mean delay double
# and the highest grow tenfold, on an isolated CPU. `jitterlab accounting` prints the whole of
# Listings 3.3 to 3.6.

# %%
study.figure("figure-4.19")

# %%
study.figure("figure-4.20")

# %%
study.figure("figure-A.3")

# %%
study.figure("figure-A.4")

# %% [markdown]
# ## Figures 4.14, 4.18 and A.5: the stressors
#
# Each stress-ng stressor gives one mean and one maximum, with interrupt and responder on isolated
# CPUs.

# %%
study.figure("figure-4.14")

# %%
study.figure("figure-4.18")

# %%
study.figure("figure-A.5")

# %%
study.table("stressors")

# %% [markdown]
# ## After Figures 4.31 to 4.35: PCIe
#
# The probe rings the card's doorbell, waits for its interrupt or polls every 5 us, and replies. The
# charts have the layout of those for the thesis's last driver revision, but not its card or driver.

# %%
study.figure("figure-4.31")

# %%
study.figure("figure-4.31-mean")

# %%
study.figure("figure-4.33")

# %%
study.figure("figure-4.33-mean")

# %%
study.table("pcie")

# %%
study.figure("figure-4.34")

# %%
study.figure("figure-4.35")

# %%
study.table("pcie-stressors")

# %% [markdown]
# ## The claims
#
# Each test runs first on the published tables, then on this campaign. A claim holds if the
# interval over the repeats lies inside the bounds for all its tests, and does not hold if one lies
# outside.

# %%
study.verdicts()

# %% [markdown]
# A test of a maximum takes each cell's worst repeat, stalls included. No claim holds while runs
# are missing, mixed or discarded, and none is decided on cells whose tail the platform made.

# %%
study.account()

# %%
study.evidence()

# %% [markdown]
# ## How this lab differs
#
# - The client is a Linux host, whose own jitter is in every round trip. The thesis measures with a
#   dedicated board.
# - A PCIe round trip is timed by the host, from its own doorbell. In the thesis the card times it.
# - Not reproduced: the XDMA driver's modes and three revisions (Figures 4.21 to 4.33 and A.6 to
#   A.9), whose stated figures are in the first table, and the time inside GPIO's wake-up
#   (Figure 4.8).

# %%
study.setup()

# %% [markdown]
# ## Where the paper contradicts itself
#
# - Listing 4.1 counts 14,986 interrupts in a run of "150000 samples", which suggests 15,000.
# - It names stress-ng 0.15.07, but Listing B.2 has `sigxcpu`, which came with 0.17.02.
# - Section 3.2 expects hackbench to be generally worse than stress-ng. For UDP, over half of the
#   stressors turn out worse than h4.
# - One minute at a period of 1 s is 60 samples, so those maxima cannot be set beside the maxima of
#   60,000.
