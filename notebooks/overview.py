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
# # How slow does this campaign get, and where?
#
# `dvc repro` runs this notebook once for each campaign. To explore, set `campaign` to a run, a
# campaign or a probe's file, relative to this folder.

# %%
import jitterlab

# %% tags=["parameters"]
campaign = "../data/raw"

# %% [markdown]
# ## The runs
#
# Times are in microseconds. Read `status` and `origin` first: an invalid run did not do what its
# label says, and emulated timing says nothing about a real machine. Read `longest_gap_us` beside
# `max_us`: a stalled probe skips slots, and those have no sample. `discarded` names attempts that
# were thrown away, and `objections` what else keeps the campaign from a pass.

# %%
jitterlab.summary(campaign)

# %% [markdown]
# ## From the median to the maximum
#
# A deadline is decided at the right-hand end of each line, where the star marks the longest gap.
# Cells with the same median often differ tenfold there.

# %%
ax = jitterlab.plot_overview(campaign)

# %% [markdown]
# ## The distribution
#
# The counts are logarithmic, so that one slow sample shows beside a million fast ones.

# %%
ax = jitterlab.plot_histogram(campaign)

# %% [markdown]
# ## The tail
#
# Go up from a time to read the share of samples that took at least that long. A curve ends at
# its slowest sample, and says nothing about rarer events. Lost and skipped slots are not in it:
# a dotted line marks their share, and below that line the curve flatters the system.

# %%
ax = jitterlab.plot_tail(campaign)

# %% [markdown]
# ## When the spikes came
#
# Evenly spaced spikes point to a timer or a periodic job; a cluster points to one event. Red
# ticks mark the missing slots.

# %%
ax = jitterlab.plot_time(campaign)
