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
# Set `campaign` to a campaign of this study, relative to this folder. `dvc repro` runs the
# notebook once for each.

# %%
from jitterlab import studies

# %% tags=["parameters"]
campaign = "../../data/raw/reference-gutierrez2018-local"

# %%
study = studies.load("gutierrez2018", campaign, lab="../..")

# %% [markdown]
# ## Tables I to IV
#
# Read `source` first: an `emulated` row shows that the cell ran, and says nothing about timing. A
# maximum grows with the length of the run.

# %%
study.table("table-1")

# %%
study.table("table-2")

# %%
study.table("table-3")

# %%
study.table("table-4")

# %% [markdown]
# The local lab cannot change the kernel or move interrupts, so it has profiles of its own.

# %%
study.table("other-profiles")

# %%
study.figure("maxima")

# %% [markdown]
# ## The baseline
#
# The worst wake-up of cyclictest, with no network in the path.

# %%
study.table("baseline")

# %% [markdown]
# ## Figure 3: histograms
#
# The paper's samples are not published, so only this campaign's are drawn.

# %%
study.figure("figure-3")

# %% [markdown]
# ## Figure 4: over time
#
# The paper traced a recurring delay to the server's 10 ms scheduler tick. Here each idle run's
# spectrum is searched for a line that stands out.

# %%
study.figure("figure-4")

# %%
study.table("interference")

# %% [markdown]
# ## Receive work and ksoftirqd
#
# At 200 Mbit/s the paper saw the traffic handled by `ksoftirqd`, an ordinary task that anything can
# preempt. This table needs a campaign of `gutierrez2018-accounting`, and gives that thread's share
# of the time in the `NET_RX` softirq.

# %%
study.table("ksoftirqd")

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
# - A deadline counts from the time a request was due, so a late wake-up misses it too. Skipped and
#   lost slots are misses.
# - The paper's NIC maps VLAN priorities to hardware queues. A virtual link has neither a wire to
#   share nor a MAC queue to jump.
# - The `local-` claims are not the paper's. They ask what is left of its question when only the
#   process can be tuned.

# %%
study.setup()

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
