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
# operating system and protocol stack*. They timed 10,000 round trips for each of three socket types
# and seven payloads, on four systems.
#
# `campaign` is a campaign, a list of them, or a folder from which this paper's are picked. What the
# text says of the reference campaigns need not be true of yours.

# %%
import seaborn as sns

from jitterlab import studies

# %% tags=["parameters"]
campaign = "../../data/raw"

# %%
paper = studies.load_paper("silva2010", campaign, lab="../..")
paper.campaigns()

# %% [markdown]
# ## Findings
#
# A claim holds if the interval over the repeats lies inside the bounds in all its tests, and does
# not hold if one lies outside. 'Matters little' is tested against at least the paper's 100 µs round
# trip. Otherwise a machine would fail it for being fast, with a gap smaller than the paper's.

# %%
paper.findings()

# %% [markdown]
# ## By socket type and payload
#
# The distance between the curves is what a socket type costs, and their slope is mostly the wire.
# The reference campaign has a veth in place of card and cable. Its curves are therefore flat and
# far lower, yet in the paper's order: what is left is the stack's own work.
#
# The exception is 1,500 bytes, where UDP overtakes TCP: the datagram no longer fits one frame and
# is fragmented, while a veth passes a large TCP segment whole.

# %%
paper.figures("figure-3")

# %%
paper.tables("table-1")

# %% [markdown]
# ## What does a socket type cost, run by run?
#
# Subtracting raw sockets within each repeat takes out what the three share. The band spans the
# repeats, so a band clear of zero is a cost that every repeat saw. This is plain pandas and
# seaborn: divide in place of subtracting, and the same few microseconds look large.

# %%
runs = paper.runs().query("timing == 'measured'")
means = runs.pivot_table("mean", ["campaign", "system", "link", "size", "repeat"], "transport")
means = means.reindex(columns=["raw", "udp", "tcp"])
cost = means[["udp", "tcp"]].sub(means["raw"], axis=0)
long = cost.melt(value_name="more than raw (µs)", ignore_index=False).reset_index()
sns.lineplot(long, x="size", y="more than raw (µs)", hue="transport", errorbar=("pi", 100))
cost.groupby("size").median().round(1)

# %% [markdown]
# ## Other systems
#
# The RT kernel of Figure 4 leaves the paper's means where they were; what it changes is the SD in
# Table 2. On the 140 MHz board of Figure 5, TCP takes twice as long as raw sockets, so there the
# choice matters. QNX, in Figure 6, shows hardly any difference, and its BPF interface is in the
# `raw` columns.
#
# Beside Figure 5 stands each bench that ran the profile `as-found`, and beside Figure 6 each
# unmanaged server.

# %%
paper.figures("figure-4", "figure-5", "figure-6")

# %%
paper.tables("table-2", "table-3", "table-4")

# %% [markdown]
# ## Spikes
#
# The means leave out the slowest 0.1%, which is where a deadline is lost. Set the maxima below
# against the few microseconds between socket types: choosing raw sockets does nothing for the worst
# case.

# %%
paper.figures("figure-7")

# %%
paper.tables("extremes")

# %% [markdown]
# ## The stack and the wire
#
# The stack's time is half the round trip less the time on the wire, so it needs a direct link with
# a real rate. The paper takes every gigabit frame to last at least 512 bytes, which is so only at
# half duplex. That hardly moves the stack's time in Figure 8. It does decide Figure 9: the flat
# "ten times the wire" is the dotted model's, and with real frames the ratio at 46 bytes is about
# 60.

# %%
paper.figures("figure-8", "figure-9")

# %%
paper.tables("stack")

# %% [markdown]
# ## What another bench would test

# %%
paper.untested()

# %% [markdown]
# ## How this lab differs
#
# - A virtual link has no wire, so the payload hardly matters and the stack's share is undefined.
# - An unmanaged server answers a Linux client, where the paper ran QNX at both ends.
# - A system counts as slow if its least raw round trip averages 150 µs or more. The paper's PCs
#   took 101 µs and its board 214 µs.

# %%
paper.accounts()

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
