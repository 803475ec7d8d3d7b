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
# # Solutions to lab 2: Time and tail statistics
#
# The exercises are in [the lab](../2_tails.py).
# The notes say what to look for in the questions; the figures depend on the campaign.

# %%
# ruff: noqa: ANN001, ANN201
import math

import numpy as np
from scipy import stats

from jitterlab.teaching import open_lab

# %% tags=["parameters"]
campaign = None  # A name in data/raw, or a path. None is the reference campaign.
live = False  # True measures on this machine first, which needs root.
duration = None  # Shortens each live run, as in "500ms".

# %%
lab = open_lab("tails", campaign, live=live, duration=duration)
print(lab)

# %% [markdown]
# ## 1. A stopwatch
#
# `perf_counter_ns` is right too. `time_ns` follows the date, which can be set, and
# `process_time_ns` stands still during a wait. About one reading's cost is part of every sample.


# %% tags=["answer"]
def stopwatch(action, time):
    start = time.monotonic_ns()
    action()
    return time.monotonic_ns() - start


# %%
solved = lab.check(1, stopwatch)

# %% [markdown]
# ## 2. Percentiles
#
# One sample in a thousand lies above p99.9, so a run of 3,000 has three. Rounding first keeps a
# floating-point error from raising the rank by one. The normal rule can err either way: a long tail
# lies beyond it, and a single stall can inflate the deviation.


# %% tags=["answer"]
def rank(p, count):
    return math.ceil(round(p * count / 100, 6))


def percentile(values, p):
    return np.sort(values)[rank(p, len(values)) - 1]


# %%
solved = lab.check(2, percentile)

# %% [markdown]
# ## 3. Trimming
#
# The deviation squares each distance, so it is the more sensitive to a few large values. At 1 kHz,
# trimming at 99.9% removes one event a second: the very ones that decide a deadline.


# %% tags=["answer"]
def trimmed_figures(values, p):
    kept = np.sort(values)[: rank(p, len(values))]
    return kept.mean(), kept.std(ddof=1)


# %%
solved = lab.check(3, trimmed_figures)

# %% [markdown]
# ## 4. Missed deadlines
#
# Every comparison with NaN is false, so count the slots in time and take the rest. Counting slow
# round trips overlooks lost and skipped slots, and requests that were sent late and answered fast.
# It can never give more misses than this.


# %% tags=["answer"]
def miss_rate(slots, deadline_us):
    in_time = slots["response_us"] <= deadline_us
    return (~in_time).mean()


# %%
solved = lab.check(4, miss_rate)

# %% [markdown]
# ## 5. Bursts
#
# Bursts that are clearly longer than the shuffled ones, run after run, show that slow slots share
# causes. One stall of ten periods is ten misses but one event.


# %% tags=["answer"]
def longest_burst(missed):
    longest = current = 0
    for miss in missed:
        current = current + 1 if miss else 0
        longest = max(longest, current)
    return longest


# %%
solved = lab.check(5, longest_burst)

# %% [markdown]
# ## 6. How long to measure
#
# At 95% this is close to `3 / rate`, so $n$ slots without a miss show a rate of about $3 / n$.
# Bursts of $b$ misses are $b$ times rarer than single misses at the same rate, and take about $b$
# times as many slots. No length covers a load that the test did not include.


# %% tags=["answer"]
def slots_needed(rate, confidence):
    return math.ceil(math.log(1 - confidence) / math.log(1 - rate))


# %%
solved = lab.check(6, slots_needed)

# %% [markdown]
# ## 7. An interval over repeats
#
# A median rests on all of a run's samples and a maximum on one. An interval below zero says that
# the runs are too few or too skewed for this formula. `jitterlab compare` takes logarithms first
# for that reason.


# %% tags=["answer"]
def interval(values):
    n = len(values)
    half = stats.t.ppf(0.975, n - 1) * values.std(ddof=1) / math.sqrt(n)
    return values.mean() - half, values.mean() + half


# %%
solved = lab.check(7, interval)

# %% [markdown]
# ## 8. Whose tail is it?
#
# Only the cells under `stress` have a rhythm: a stall of about 12 slots in every 100, at any
# tuning. No task of the guest outranks the probe for that long, so the whole guest stood still. Its
# hypervisor paused it under disk load. The stalls hold over a tenth of the slots, so they set p99
# for every tuning alike, and hide what priority does.
#
# Deleting them would also delete any slow slot that the system itself caused, and leave figures
# that no run had. Report the campaign as it is, remove the cause and measure again. The reference
# campaign of this lab does so, with a load that keeps off the disk.


# %% tags=["answer"]
def stall_period(missed, least):
    starts, length = [], 0
    for slot, miss in enumerate(missed):
        length = length + 1 if miss else 0
        if length == least:
            starts.append(slot - least + 1)
    return np.median(np.diff(starts)) if len(starts) > 1 else None


# %%
solved = lab.check(8, stall_period)

# %% [markdown]
# ## A verdict
#
# An undecided cell needs more slots, and its reason says how many. A sentence to sign has the form
# "on this machine, with this tuning and under this load, at most this share of slots misses this
# deadline, at 95% confidence". It does not say "never".

# %%
lab.progress()
