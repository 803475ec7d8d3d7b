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
# # Which tuning keeps a 1 ms control loop on time?
#
# Yoon, Song and Lee, *Real-Time Performance Analysis in Linux-Based Robotic Systems*, Linux
# Symposium 2009. They timed a robot's EtherCAT loop under every combination of priority (P),
# locked memory (M) and a shielded CPU (C), and with a sleep that ends in a spin (S).
#
# Set `campaign` to a campaign of this study, relative to this folder. `dvc repro` runs the
# notebook once for each.

# %%
from jitterlab import studies

# %% tags=["parameters"]
campaign = "../../data/raw/reference-yoon2009-local"

# %%
study = studies.load("yoon2009", campaign, lab="../..")

# %% [markdown]
# ## Figure 7: idle
#
# The figures are periods between wake-ups, so 1,000 µs is perfect. Each range covers the lowest
# share of the samples; 99.999% needs 100,000 of them. The paper's samples are not published, so
# only this campaign's distributions are drawn.

# %%
study.table("figure-7")

# %%
study.figure("figure-7")

# %% [markdown]
# ## Figure 8: under load

# %%
study.table("figure-8")

# %%
study.figure("figure-8")

# %% [markdown]
# The tests work on the overshoot, which is the period less 1 ms.

# %%
study.figure("overshoot")

# %% [markdown]
# ## The reaction
#
# How many cycles pass between an event at a device and the command that answers it.

# %%
study.table("reactions")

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
# - The devices are played by a process, which answers later and less steadily than EtherCAT
#   hardware.
# - The load is a safe form of the paper's Figure 5. `yoon-light` is lighter still, and fills the
#   same column.
# - On the local lab the kernel is the one that is running, and a pinned loop shares its CPU. The
#   `local-` claims are about that, and are not the paper's.

# %%
study.setup()

# %% [markdown]
# ## Where the paper contradicts itself
#
# - Every minimum is above 1,000 µs, so the loop slept for a relative time and drifted. Sleeping to
#   absolute deadlines would average 1,000 µs. The experiment sleeps as the paper did.
# - When idle, PMC averages 1,017.60 µs and no tuning 1,013.67 µs: the general tunings made the
#   average worse.
