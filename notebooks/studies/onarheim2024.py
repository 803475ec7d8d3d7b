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
# University of South-Eastern Norway, 2024. Its results are charts, so only the figures in its prose
# can be compared.
#
# `campaign` is a campaign, a list of them, or a folder from which this paper's are picked. What the
# text says of the reference campaigns need not be true of yours.

# %%
import seaborn as sns

from jitterlab import studies

# %% tags=["parameters"]
campaign = "../../data/raw"

# %%
paper = studies.load_paper("onarheim2024", campaign, lab="../..")
paper.campaigns()

# %% [markdown]
# ## Findings
#
# A claim holds if the interval over the repeats lies inside the bounds in all its tests, and does
# not hold if one lies outside. All the reference campaigns of this thesis ran in emulated guests,
# whose CPUs are threads that share the host's. An isolated CPU is then not isolated at all. So they
# decide nothing, and each section says what the thesis saw and what to look for on a real bench.

# %%
paper.findings()

# %%
paper.tables("stated")

# %% [markdown]
# ## UDP and TCP
#
# A packet is handled twice: by the interrupt's thread, then by the responder. Either can queue
# behind the load, so the thesis found it best to isolate both, which is the dark blue bar. If
# isolation were total, that bar would be as high under h4 as when idle. It was not: memory and the
# kernel's locks are still shared.
#
# h1 and h3 are hackbench on sockets, h2 and h4 on pipes. If sockets hurt more than pipes in Figures
# 4.13 and 4.17, the load reaches the responder through the network stack.

# %%
paper.figures("figure-4.11", "figure-4.12", "figure-4.13")

# %%
paper.figures("figure-4.15", "figure-4.16", "figure-4.17")

# %%
paper.tables("udp", "tcp")

# %% [markdown]
# ## Does the placement matter more than chance?
#
# Each dot is one run's maximum under some load. A placement that protects shows as a tight group to
# the left of the others. Groups that overlap, as the emulated ones do, rank nothing. This is plain
# pandas and seaborn: try `"mean"`, or `hue="load"`.

# %%
runs = paper.runs().query("transport in ['udp', 'tcp'] and load != 'idle'").dropna(subset="load")
runs["placement"] = [f"IRQ {run.irq}, responder {run.cpu}" for run in runs.itertuples()]
ax = sns.stripplot(runs, x="max", y="placement", hue="timing", jitter=False, log_scale=True)
ax.set_xlabel(f"{ax.get_xlabel()} of the round trip (µs)")
runs.groupby(["timing", "placement"])["max"].agg(["count", "min", "median", "max"]).round()

# %% [markdown]
# ## Where the load gets in
#
# Kernel accounting splits the receive softirq into its wait and its run time. Under h4 the thesis
# saw the mean wait double and the highest grow tenfold, on an isolated CPU. A longer wait means
# that something else held the CPU, and a longer run points to cold caches or a contended lock.
# `jitterlab accounting` prints the whole of Listings 3.3 to 3.6.

# %%
paper.figures("figure-4.19", "figure-4.20", "figure-A.3", "figure-A.4")

# %% [markdown]
# ## Wake-ups
#
# cyclictest has no device in its path, so it shows what isolation itself costs. The thesis found an
# idle, tickless CPU the slower to wake: isolation pays under load, and not before. With timer
# migration on, a timer may be moved to a housekeeping CPU, where it meets the load.

# %%
paper.figures("figure-4.1", "figure-4.2", "figure-4.3")

# %%
paper.tables("wake-ups")

# %% [markdown]
# ## GPIO
#
# The line's interrupt is always on a housekeeping CPU, so a responder that waits for it depends on
# a loaded CPU however well it is isolated itself. Polling every 5 µs takes the interrupt out of the
# path, and should make the dark bars level from idle to h4. First the maxima and means by
# interrupt, then by polling.

# %%
paper.figures("figure-4.4", "figure-A.1", "figure-4.5", "figure-4.5-mean")

# %% [markdown]
# `IRQF_NO_THREAD` handles the edge in the hard interrupt, which spares one wake-up on the loaded
# CPU. It should lower the maxima by interrupt, and leave polling as it was.

# %%
paper.figures("figure-4.6", "figure-A.2", "figure-4.7", "figure-4.7-mean")

# %%
paper.tables("gpio")

# %% [markdown]
# ## PCIe
#
# The probe rings the card's doorbell, and waits for its interrupt or polls every 5 µs. When it
# polls, the interrupt's place should not matter, so red and blue bars that differ then measure the
# scatter. The charts have the layout of those for the thesis's last driver revision, but not its
# card or driver.

# %%
paper.figures("figure-4.31", "figure-4.31-mean", "figure-4.33", "figure-4.33-mean")

# %%
paper.tables("pcie")

# %% [markdown]
# ## The stressors
#
# One load proves little: for UDP, over half of the thesis's 242 stressors were worse than its
# heaviest hackbench. Each stressor gives one mean and one maximum, in the same bins. Look for the
# few far to the right, and try your own system against those.

# %%
paper.figures("figure-4.14", "figure-4.18", "figure-A.5")

# %%
paper.figures("figure-4.9", "figure-4.10", "figure-4.34", "figure-4.35")

# %%
paper.tables("stressors", "gpio-stressors", "pcie-stressors")

# %% [markdown]
# ## What another bench would test

# %%
paper.untested()

# %% [markdown]
# ## How this lab differs
#
# - The client is a Linux host, whose own jitter is in every round trip. The thesis measures with a
#   dedicated board.
# - A PCIe round trip is timed by the host, from its own doorbell. In the thesis the card times it.
# - Not reproduced: the XDMA driver's modes and three revisions (Figures 4.21 to 4.33 and A.6 to
#   A.9), whose stated figures are under Findings, and the time inside GPIO's wake-up
#   (Figure 4.8).

# %%
paper.accounts()

# %% [markdown]
# ## Where the paper contradicts itself
#
# - Listing 4.1 counts 14,986 interrupts in a run of "150000 samples", which suggests 15,000.
# - It names stress-ng 0.15.07, but Listing B.2 has `sigxcpu`, which came with 0.17.02.
# - Section 3.2 expects hackbench to be generally worse than stress-ng. For UDP, over half of the
#   stressors turn out worse than h4.
# - One minute at a period of 1 s is 60 samples, so those maxima cannot be set beside the maxima of
#   60,000.
