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
# Symposium 2009. They timed a robot's EtherCAT loop under every combination of priority (P), locked
# memory (M) and a shielded CPU (C), and with a sleep that ends in a spin (S).
#
# `campaign` is a campaign, a list of them, or a folder from which this paper's are picked. What the
# text says of the reference campaigns need not be true of yours.

# %%
import seaborn as sns

from jitterlab import studies

# %% tags=["parameters"]
campaign = "../../data/raw"

# %%
paper = studies.load_paper("yoon2009", campaign, lab="../..")
paper.campaigns()

# %% [markdown]
# ## Findings
#
# A claim holds if the interval over the repeats lies inside the bounds in all its tests, and does
# not hold if one lies outside. The tests work on the overshoot, which is the period less 1 ms.
# `+pin` is a loop pinned to a CPU that is not shielded, which is as near as the local lab comes to
# C.

# %%
paper.findings()

# %% [markdown]
# ## Under load
#
# The paper's bars fall in two steps. A shield alone mends the p99 but leaves a maximum of 50 ms.
# Priority brings the maximum to 0.5 ms, because the loop no longer queues behind the load, and both
# together to 0.1 ms. Locking moves nothing: a small loop that runs every millisecond is not paged
# out.
#
# Compare those steps with the right-hand panel, more than the heights. Priority can only shorten a
# wait for another task. Where the p99 falls and the maximum stays, the worst delay has another
# cause: a kernel that cannot be preempted at that moment, or a hypervisor.
#
# The reference campaign shows just that. Priority takes the p99 from over 2 ms to about 40 µs, yet
# each tuning's maximum misses the deadline. Spinning leaves so little that a few spikes lift its
# mean above its p99.

# %%
paper.figures("overshoot")

# %% [markdown]
# The histograms share their bins. Waiting behind the load is a broad shoulder, which priority
# removes. A separate hump that every tuning has would be the platform's.

# %%
paper.figures("figure-8")

# %% [markdown]
# Each range of the table covers the lowest share of the samples. One that would leave out no sample
# says `too few`: 99.999% needs 100,000.

# %%
paper.tables("figure-8")

# %% [markdown]
# ## Which figure can a few runs be trusted on?
#
# Each dot is one run's overshoot under load. The deeper in the tail, the fewer samples a figure
# rests on. A maximum is one sample, so its dots scatter, and a claim about it is harder to decide.
# This is plain pandas and seaborn: try `"idle"`, or add `"mean"`.

# %%
runs = paper.runs().query("timing == 'measured' and load == 'loaded'")
long = runs.melt("tuning", ["p99", "p99.9", "max"], "figure", "µs")
sns.stripplot(long, x="µs", y="tuning", hue="figure", dodge=True, jitter=False, log_scale=True)
runs.groupby("tuning")[["p99", "p99.9", "max"]].agg(["min", "median", "max"]).round()

# %% [markdown]
# ## Idle
#
# With nothing to wait for, what remains is the cost of waking. No period is under 1,000 µs, since
# the loop sleeps for a relative time. Without real-time priority the kernel adds up to 50 µs of
# timer slack to each sleep. Spinning hides the wake-up altogether, at the price of a busy CPU.

# %%
paper.figures("figure-7")

# %%
paper.tables("figure-7")

# %% [markdown]
# ## The reaction
#
# An event at a device is read by the next frame, taken in the cycle after, and answered in a later
# frame still: 3 to 4 cycles by design. A mean of 3.5 says that the pipeline is whole. Each reply
# that comes late adds a cycle, so read the maximum too.

# %%
paper.tables("reactions")

# %% [markdown]
# ## What another bench would test

# %%
paper.untested()

# %% [markdown]
# ## How this lab differs
#
# - The devices are played by a process, which answers later and less steadily than EtherCAT
#   hardware.
# - The load is a safe form of the paper's Figure 5. `yoon-light` and `yoon-diskless` are lighter
#   still, and fill the same column.
# - On the local lab the kernel is the one that is running, and a pinned loop shares its CPU. The
#   `local-` claims are about that, and are not the paper's.

# %%
paper.accounts()

# %% [markdown]
# ## Where the paper contradicts itself
#
# - Every minimum is above 1,000 µs, so the loop slept for a relative time and drifted. Sleeping to
#   absolute deadlines would average 1,000 µs. The experiment sleeps as the paper did.
# - When idle, PMC averages 1,017.60 µs and no tuning 1,013.67 µs: the general tunings made the
#   average worse.
