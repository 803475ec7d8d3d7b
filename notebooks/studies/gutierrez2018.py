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
# # Which tuning keeps a UDP round trip inside 1 ms?
#
# Gutiérrez, Usategui San Juan, Zamalloa Ugarte and Mayoral Vilches, *Real-time Linux
# communications*, arXiv:1808.10821. They sent 500 bytes every millisecond between two boards, on a
# stock kernel and under three tunings of an RT kernel.
#
# `campaign` is a campaign, a list of them, or a folder from which this paper's are picked. What the
# text says of the reference campaigns need not be true of yours.

# %%
import seaborn as sns

from jitterlab import studies

# %% tags=["parameters"]
campaign = "../../data/raw"

# %%
paper = studies.load_paper("gutierrez2018", campaign, lab="../..")
paper.campaigns()

# %% [markdown]
# ## Findings
#
# A claim holds if the interval over the repeats lies inside the bounds in all its tests, and does
# not hold if one lies outside. The paper's own claims compare kernels and placed interrupts. The
# local lab can change neither, so it answers variants that tune only the process.

# %%
paper.findings()

# %% [markdown]
# Two of the reference results need care. Priority's ratio is so small because the untuned probe
# skips over 1% of its slots under stress, and a p99 takes a missing slot as the slowest. And
# traffic *shortens* the tail. It leaves a pinned probe as it was, which points to the cost of
# waking an idle virtual CPU: traffic keeps the other CPU awake, and pinning puts both ends on one.

# %% [markdown]
# ## The worst case
#
# On the left, each of the paper's steps removes one cause. The RT kernel brings `stress` from 47 ms
# to 0.6 ms, but traffic from the client still breaks the deadline. Only with the probe and its
# queue's interrupt pinned to one CPU is every bar under the line.
#
# On the right, read the stars before the bars. A round trip is timed from when the request left, so
# a client that wakes late still reports a short one. The star counts from when the request was due.
# In the reference campaign only the pinned profile keeps the deadline under traffic, and none does
# under stress: on a stock kernel in a virtual machine, priority does not bound the worst case.

# %%
paper.figures("maxima")

# %%
paper.tables("other-profiles")

# %% [markdown]
# ## Is a difference more than the scatter between repeats?
#
# The paper ran each cell once. Below, each dot is one run: where the dots of two profiles overlap,
# one run of each could have ranked them either way. This is plain pandas and seaborn. Change
# `"p99"` to `"max"`, and see how much wider the dots spread.

# %%
runs = paper.runs().query("timing == 'measured'").dropna(subset="load")
ax = sns.stripplot(runs, x="p99", y="load", hue="profile", dodge=True, jitter=False, log_scale=True)
ax.set_xlabel(f"{ax.get_xlabel()} of the round trip (µs)")
runs.groupby(["load", "profile"])[["mean", "p99", "max"]].median().round()

# %% [markdown]
# ## The distributions
#
# The panels share their bins, so heights compare. A tuning can move the peak, which is the usual
# cost of the path, or thin the tail, which is waiting for a CPU. Only the second helps a deadline.

# %%
paper.figures("figure-3")

# %% [markdown]
# ## When the platform makes the tail
#
# `reference-gutierrez2018-stalled` has the same cells on another virtual machine, with a `stress`
# that writes to the disk. Its hypervisor then stops it for about 12 ms in every 100 ms, and no
# priority inside it helps. In panel b the pinned profile has the narrowest curve only because its
# stalls became skipped slots, of which it has 11%. Such a campaign decides no claim.

# %%
paper.figures("figure-3", timing="stalled")

# %% [markdown]
# ## Periodic interference
#
# The paper traced a recurring delay to the server's 10 ms scheduler tick. Here each idle run's
# spectrum is searched for a line that stands out. Believe an interval that the repeats agree on, or
# that divides the kernel's tick. The reference machine's is 4 ms, and that is the line found.

# %%
paper.figures("figure-4")

# %%
paper.tables("interference")

# %% [markdown]
# ## Receive work and ksoftirqd
#
# At 200 Mbit/s the paper saw the traffic handled by `ksoftirqd`, an ordinary task that any
# real-time one can preempt, so that the probe's packet waits with the rest. The table gives that
# thread's share of the time in the `NET_RX` softirq. In the reference guests it rises from under 1%
# to a third. They are emulated and get a hundredth of that traffic, so they only show the method.

# %%
paper.tables("ksoftirqd")

# %% [markdown]
# ## The paper's tables
#
# Of the reference campaigns only the guests have the paper's four profiles. Their rows say
# `emulated`, and show that each cell runs and nothing more. In the published rows, note what tuning
# costs: each step raises the idle mean, from 217 to 311 µs.

# %%
paper.tables("table-1", "table-2", "table-3", "table-4", "baseline")

# %% [markdown]
# ## What another bench would test

# %%
paper.untested()

# %% [markdown]
# ## How this lab differs
#
# - A deadline counts from the time a request was due, so a late wake-up misses it too. Skipped and
#   lost slots are misses.
# - The paper's NIC maps VLAN priorities to hardware queues. A virtual link has neither a wire to
#   share nor a MAC queue to jump.
# - The `local-` claims are not the paper's. They ask what is left of its question when only the
#   process can be tuned.

# %%
paper.accounts()

# %% [markdown]
# ## Where the paper contradicts itself
#
# - The text speaks of three hours, which at 1 ms is 10.8 million samples. The tables count
#   600,000, which is ten minutes.
# - Table II has 9 missed 1 ms deadlines under receive traffic, and a maximum of 898 µs. The misses
#   may include wake-up delay.
# - The stock kernel is credited with the best average, yet its average is the worst under stress
#   and under transmit traffic.
# - `no-isolation` stands for `rt-isolation`, and `tx_q3` for `tx_q2`.
