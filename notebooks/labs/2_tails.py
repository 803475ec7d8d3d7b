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
# # Lab 2: Time and tail statistics
#
# A control loop needs each reply within its period. An average cannot say whether it gets that.
# What can, and how long must you measure?
#
# **Goals.** Afterwards you can
#
# - choose the right clock, and the right moment to start it;
# - describe a tail by percentiles, a miss rate and bursts, and say what a trimmed mean hides;
# - say how many samples a claim takes, and put an interval on a figure;
# - tell a stall of the platform from a tail of the system under test.
#
# | Minutes | Part |
# |---:|:---|
# | 10 | The data |
# | 5 | 1. A stopwatch |
# | 10 | 2. Percentiles |
# | 10 | 3. Trimming |
# | 15 | 4. Missed deadlines |
# | 15 | 5. Bursts |
# | 15 | 6. How long to measure |
# | 15 | 7. An interval over repeats |
# | 15 | 8. Whose tail is it? |
# | 10 | A verdict |
#
# **How to work.** Run the cells in order. In each exercise, replace `raise NotImplementedError`
# with your code, then run the cell below it: it tests your answer and gives a hint, or puts your
# code to use. Answer the *questions* in a cell of your own, from what your data shows.

# %%
# ruff: noqa: ANN001, ANN201, F401
import math
import time

import numpy as np
import pandas as pd
from IPython.display import display
from scipy import stats

import jitterlab
from jitterlab.teaching import open_lab

# %% tags=["parameters"]
campaign = None  # A name in data/raw, or a path. None is the reference campaign.
live = False  # True measures on this machine first, which needs root.
duration = None  # Shortens each live run, as in "500ms".

# %%
lab = open_lab("tails", campaign, live=live, duration=duration)
print(lab)

# %% [markdown]
# ## The data
#
# As in the study by Gutiérrez and others, a client sent a UDP request in every *slot* of a fixed
# schedule, and a server echoed it. A *cell* is one tuning of the two programs under one background
# load, and each cell was measured in several *runs*. Each line below goes from a cell's fastest
# round trip to its slowest. The star is its *longest gap*: the longest time from a slot being due
# until any answer came. A stalled client skips slots, and no round trip shows that.
#
# *Question.* Order the cells by their median (p50), then by their maximum. Do the orders agree?

# %%
ax = jitterlab.plot_overview(lab.paths())

# %% [markdown]
# The exercises look at the cell with the highest maximum. Come back later and set `cell` to
# another label from the plot.

# %%
cell = lab.slowest["cell"]
slots = lab.samples[lab.samples["cell"] == cell]
rtt_us = lab.values("rtt_us", cell=cell)
slots.head()

# %% [markdown]
# ## 1. A stopwatch
#
# Python's `time` module has several clocks: `time_ns`, `monotonic_ns`, `perf_counter_ns` and
# `process_time_ns`. Read their help. Which of them run on while a program waits for a reply, and
# which can jump?
#
# Call `action()` once, and return the nanoseconds that it took. Use the argument `time` as you
# would the module: the check passes a simulated one.
#
# *Question.* How does the stopwatch's own cost compare with the fastest round trip above?


# %% tags=["answer"]
def stopwatch(action, time):
    raise NotImplementedError


# %%
if lab.check(1, stopwatch):
    empty = [stopwatch(lambda: None, time) for _ in range(10_000)]
    print(f"Timing nothing takes {np.median(empty):.0f} ns, and at worst {max(empty):,.0f} ns")

# %% [markdown]
# ## 2. Percentiles
#
# Percentile $p$ of $n$ values is the value at rank $\lceil p \cdot n / 100 \rceil$, counting from
# the lowest as 1. So it is always a time that was really measured. Write it for an unsorted array,
# without a library's percentile function.
#
# *Questions.* The plot shows the share of round trips that took at least a given time: find your
# percentiles in it. How many samples lie above p99.9? Were the times normally distributed, p99.9
# would be about 3.1 deviations above the mean. How well does that predict it here?


# %% tags=["answer"]
def percentile(values, p):
    raise NotImplementedError


# %%
if lab.check(2, percentile):
    for p in (50, 90, 99, 99.9, 100):
        print(f"p{p:<5} {percentile(rtt_us, p):10.1f} µs")
    print(f"mean + 3.1 deviations: {rtt_us.mean() + 3.1 * rtt_us.std():.1f} µs")
ax = jitterlab.plot_tail(lab.paths(cell=cell))

# %% [markdown]
# ## 3. Trimming
#
# Papers often give the mean and the standard deviation of the lowest 99% or 99.9% of the values.
# Return both for the values up to and including the rank of percentile `p`. Use the sample
# deviation, which divides by $n - 1$.
#
# *Questions.* Which of the two moves more as you trim? At 1,000 requests a second, how often does
# an event come that trimming at 99.9% removes?


# %% tags=["answer"]
def trimmed_figures(values, p):
    raise NotImplementedError


# %%
if lab.check(3, trimmed_figures):
    rows = {f"lowest {p}%": trimmed_figures(rtt_us, p) for p in (90, 99, 99.9, 100)}
    display(pd.DataFrame(rows, ["mean (µs)", "deviation (µs)"]).round(1))

# %% [markdown]
# ## 4. Missed deadlines
#
# Round trips alone flatter a system. A client that is stalled sends nothing, so the worst moments
# leave the fewest samples; this is called *coordinated omission*. The probe therefore records every
# slot:
#
# | Column | Holds |
# |:---|:---|
# | `rtt_us` | the time from sending the request to the reply |
# | `response_us` | the time from the slot's *scheduled* start to the reply |
# | `outcome` | `ok`, `late`, `lost` (no reply) or `skipped` (never sent) |
#
# Both times are NaN for a lost or skipped slot. Return the share of the rows of `slots` whose reply
# was not there `deadline_us` after the scheduled start. A reply exactly at the deadline is in time.
#
# *Question.* Where does counting slow round trips give another answer than yours, and why?


# %% tags=["answer"]
def miss_rate(slots, deadline_us):
    raise NotImplementedError


# %%
deadline_us = lab.setting("deadline_ns") / 1000
if lab.check(4, miss_rate):
    rates = {
        name: (100 * miss_rate(rows, deadline_us), 100 * rows["rtt_us"].gt(deadline_us).mean())
        for name, rows in lab.samples.groupby("cell")
    }
    display(pd.DataFrame(rates, ["missed (%)", "slow round trips (%)"]).T.round(3))

# %% [markdown]
# ## 5. Bursts
#
# A controller may ride out one missed cycle and fail after five in a row. Given an array of
# booleans, return the length of the longest unbroken stretch of `True`.
#
# To have something to count in any data, the next cell marks the slowest tenth of each run, and
# then the same marks in a shuffled order.
#
# *Question.* Shuffled slots are independent of one another. Are the measured ones?


# %% tags=["answer"]
def longest_burst(missed):
    raise NotImplementedError


# %%
if lab.check(5, longest_burst):
    shuffle = np.random.default_rng(0).permutation
    for run, times in slots.groupby("run")["response_us"]:
        slow = ~(times <= times.quantile(0.9)).to_numpy()
        print(f"{run}: {longest_burst(slow)} in a row, shuffled {longest_burst(shuffle(slow))}")
ax = jitterlab.plot_time(lab.paths(cell=cell))

# %% [markdown]
# ## 6. How long to measure
#
# Seeing no miss does not show that there are none. If each slot misses independently with chance
# $r$, then $n$ slots all succeed with chance $(1 - r)^n$. Once that is at most $1 - c$, a run
# without a miss rules out the rate $r$ with confidence $c$.
#
# Return the least such whole $n$.
#
# *Questions.* What is the lowest rate that this campaign could show for one cell? If misses come in
# bursts, do you need more slots or fewer?


# %% tags=["answer"]
def slots_needed(rate, confidence):
    raise NotImplementedError


# %%
if lab.check(6, slots_needed):
    print(f"This cell has {len(slots):,} slots.")
    for rate in (1e-2, 1e-3, 1e-5, 1e-7, 1e-9):
        n = slots_needed(rate, 0.95)
        span = pd.Timedelta(n * lab.setting("period_ns")).ceil("s")
        print(f"A rate of {rate:.0e} takes {n:>13,.0f} slots: {span}")

# %% [markdown]
# ## 7. An interval over repeats
#
# Neighbouring samples can share a cause, so thousands from one run may tell less than their number
# suggests. Whole runs, measured apart and in shuffled order, come nearer to being independent.
#
# Given one figure from each of $n$ runs, return the 95% interval for their mean as `(low, high)`:
# $\bar{x} \pm t \cdot s / \sqrt{n}$. Here $s$ is the sample deviation, and $t$ comes from
# `stats.t.ppf`.
#
# *Questions.* Which figure is known best, relative to its size, and which worst? What would an
# interval that reaches below zero tell you about this method?


# %% tags=["answer"]
def interval(values):
    raise NotImplementedError


# %%
figures = ["p50_us", "p99_us", "max_us", "longest_gap_us"]
repeats = lab.runs[lab.runs["cell"] == cell].set_index("run")[figures]
display(repeats.round(1))
if lab.check(7, interval) and len(repeats) > 1:
    ends = {figure: interval(repeats[figure].to_numpy()) for figure in repeats}
    display(pd.DataFrame(ends, ["low", "high"]).round(1))

# %% [markdown]
# ## 8. Whose tail is it?
#
# A second campaign has the same tunings. Every run in it is valid, yet it says that real-time
# priority hardly helps under load. It comes from a virtual machine, and its load `stress` also
# writes to the disk.
#
# Call a burst of at least `least` misses a *stall*. Return the median distance, in slots, from the
# start of one stall to the start of the next, or `None` if there are fewer than two. The next cell
# applies that to each run. Its tunings are P for priority, M for locked memory and C for one CPU.
#
# *Questions.* Which cells stall in a rhythm, and does any tuning change it? What can stop a program
# that outranks everything in its own system? A colleague offers to delete the stalled slots and
# publish the rest. What do you answer, and what would you do instead?


# %% tags=["answer"]
def stall_period(missed, least):
    raise NotImplementedError


# %%
if lab.check(8, stall_period) and (stalled := lab.stalled()):
    rows = []
    for (load, tuning, _), times in stalled.samples.groupby(["load", "tuning", "run"]):
        missed = ~(times["response_us"] <= 1000).to_numpy()
        rows.append((load, tuning, 100 * missed.mean(), stall_period(missed, 8)))
    found = pd.DataFrame(rows, columns=["load", "tuning", "missed (%)", "period (slots)"])
    display(found.set_index(["load", "tuning"]).astype(float).groupby(level=[0, 1]).median())
    ax = jitterlab.plot_time(stalled.paths(load="stress", tuning="PMC")[0])

# %% [markdown]
# ## A verdict
#
# `jitterlab check` joins these ideas. It counts every slot, allows for bursts, and answers pass,
# fail or undecided.
#
# *Questions.* Find an undecided cell, lowering `max_miss_rate` if need be. What would decide it?
# Write the one sentence about the best cell that you would sign, with its load, deadline, miss rate
# and confidence.

# %%
lab.verdicts(deadline="1ms", max_miss_rate=0.01).style.hide()

# %%
lab.progress()
