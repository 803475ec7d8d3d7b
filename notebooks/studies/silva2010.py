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
# # What do the socket type and the operating system add to a round trip?
#
# Silva, Almeida, Sousa and Marau, *Temporal behavior of Ethernet communications: Impact of the
# operating system and protocol stack*. They timed 10,000 round trips for each of three socket
# types and seven payloads, on four systems.
#
# Set `campaign` to a campaign of this study, relative to this folder. `dvc repro` runs the
# notebook once for each.

# %%
from jitterlab import studies

# %% tags=["parameters"]
campaign = "../../data/raw/reference-silva2010-local"

# %%
study = studies.load("silva2010", campaign, lab="../..")

# %% [markdown]
# ## Table 1 and Figure 3: a stock kernel

# %%
study.table("table-1")

# %%
study.figure("figure-3")

# %% [markdown]
# ## Table 2 and Figure 4: an RT kernel

# %%
study.table("table-2")

# %%
study.figure("figure-4")

# %% [markdown]
# ## Table 3 and Figure 5: a stripped-down Linux
#
# Beside it stands each bench that ran the profile `as-found`.

# %%
study.table("table-3")

# %%
study.figure("figure-5")

# %% [markdown]
# ## Table 4 and Figure 6: an RTOS
#
# Beside it stands each unmanaged server. QNX's BPF interface is in the `raw` columns.

# %%
study.table("table-4")

# %%
study.figure("figure-6")

# %% [markdown]
# ## Figure 7: spikes and patterns

# %%
study.table("extremes")

# %%
study.figure("figure-7")

# %% [markdown]
# ## Figures 8 and 9: the stack and the wire
#
# The stack's time is half the round trip less the time on the wire, so it needs a direct link with
# a real rate. The paper takes every gigabit frame to last at least 512 bytes. That is so only at
# half duplex, and both models are drawn. The published curves are worked out from the paper's
# tables.

# %%
study.figure("figure-8")

# %%
study.figure("figure-9")

# %%
study.table("stack")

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
# - A virtual link has no wire, so the payload hardly matters and the stack's share is undefined.
# - An unmanaged server answers a Linux client, where the paper ran QNX at both ends.
# - A system counts as slow if its least raw round trip averages 150 µs or more. The paper's PCs
#   took 101 µs and its board 214 µs.

# %%
study.setup()

# %% [markdown]
# ## Where the paper contradicts itself
#
# - Table 3's caption says 1 Gbit/s. The text gives that board 100 Mbit/s.
# - The maximum of 537 µs is called 3.8 times its mean. It is 4.8 times 112.9 µs.
# - Frames under 512 bytes are said to take the same time. Yet raw round trips in Table 1 grow by
#   4.3 µs from 46 to 256 bytes, near the 3.4 µs that unextended frames would add.
# - The stack time of 50 to 85 µs matches half the round trip with no wire time taken off.
# - At 1,500 bytes UDP and TCP presumably need two frames and raw needs one, so that row does not
#   compare like with like.
