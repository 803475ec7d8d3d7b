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
# # Lab 3: Tuning a loop under load
#
# A robot's control loop must wake every millisecond, whatever else the computer is doing. Which
# settings help, what do they cost, and which can you do without?
#
# **Goals.** Afterwards you can
#
# - write a periodic loop that does not drift, and trade CPU time for precision;
# - work out what each setting contributes, and choose the least tuning that meets a requirement;
# - design an experiment that can decide the next question.
#
# | Minutes | Part |
# |---:|:---|
# | 10 | The data |
# | 20 | 1. A loop that does not drift |
# | 15 | 2. Sleep, then spin |
# | 15 | 3. The price of spinning |
# | 20 | 4. What each setting gives |
# | 15 | 5. The least tuning that passes |
# | 25 | 6. The next experiment |
#
# **How to work.** Run the cells in order. In each exercise, replace `raise NotImplementedError`
# with your code, then run the cell below it: it tests your answer and gives a hint, or puts your
# code to use. Answer the *questions* in a cell of your own, from what your data shows.

# %%
# ruff: noqa: ANN001, ANN201, F401
import numpy as np
import pandas as pd
from IPython.display import display

import jitterlab
from jitterlab.teaching import open_lab

# %% tags=["parameters"]
campaign = None  # A name in data/raw, or a path. None is the reference campaign.
live = False  # True measures on this machine first, which needs root.
duration = None  # Shortens each live run, as in "500ms".

# %%
lab = open_lab("tuning", campaign, live=live, duration=duration)
print(lab)

# %% [markdown]
# ## The data
#
# A loop slept, woke and did a little work, idle and under load. Its *wake-up latency* is how much
# later it woke than it had asked to. As in the study by Yoon, Song and Lee, a `tuning` is named by
# the letters of its settings, and `none` has no setting:
#
# | Letter | Setting | System call | Guards against |
# |:---|:---|:---|:---|
# | P | real-time priority | `sched_setscheduler` | waiting behind ordinary tasks |
# | M | locked memory | `mlockall` | page faults |
# | C | one fixed CPU | `sched_setaffinity` | moving between CPUs |
# | S | sleep, then spin | `clock_gettime` in a loop | the latency of the wake-up itself |
#
# The study's C also kept other tasks off that CPU. The local lab changes nothing host-wide, so
# there it only pins the loop. The plot uses the names of the experiment's profiles: `fifo` is P,
# `locked` is M, `pinned` is C, `spin` is S, and `as-found` is none.
#
# *Question.* Before you run the next cell, guess: which setting matters most under load? Would an
# idle machine show it?

# %%
ax = jitterlab.plot_overview(lab.paths(), metric="wakeup")

# %% [markdown]
# ## 1. A loop that does not drift
#
# The obvious loop is `work(); sleep(period)`. Each turn takes longer than the period, by the work
# and by the wake-up latency, and the errors add up.
#
# Write a loop in which slot $k$, from 1 to `slots`, is due $k$ periods after the call. Sleep until
# each slot is due, and call `work()`. When the work overruns, skip the slots whose time has passed.
#
# `clock.now()` gives nanoseconds, and `clock.sleep(ns)` sleeps for at least that long. The clock is
# simulated: it replays latencies from this campaign, capped at a quarter of the period.
#
# *Questions.* The table shows the measured loop's mean time between wake-ups. Did it keep an
# absolute schedule? How far from a true 1 kHz would it be after a minute?


# %% tags=["answer"]
def periodic_loop(clock, period_ns, slots, work):
    raise NotImplementedError


# %%
solved = lab.check(1, periodic_loop)
lab.samples.pivot_table("period_us", "tuning", "load", "mean", sort=False).round(1)

# %% [markdown]
# ## 2. Sleep, then spin
#
# No sleep ends exactly on time. A program can ask to wake a margin early, and then read the clock
# until the moment has come.
#
# Return as soon as you can at or after `due_ns`, spinning for no longer than `margin_ns`. You may
# be called when less than the margin is left.


# %% tags=["answer"]
def wait_until(clock, due_ns, margin_ns):
    raise NotImplementedError


# %%
solved = lab.check(2, wait_until)

# %% [markdown]
# ## 3. The price of spinning
#
# Latencies measured without spinning predict what a margin would do. A cycle whose latency is at
# most the margin starts on time, and spins for the rest of the margin. Any other cycle is late and
# does not spin.
#
# Return two shares, each from 0 to 1: of the cycles that start on time, and of one CPU that goes
# into spinning.
#
# *Questions.* Which margin would you choose? Can any margin mend the slowest cycles? What does a
# spinning real-time task do to the other tasks on its CPU?


# %% tags=["answer"]
def spin_trade(wakeup_us, margin_us, period_us):
    raise NotImplementedError


# %%
if lab.check(3, spin_trade):
    load, tuning = lab.runs["load"].iloc[-1], "P"  # Try other tunings without S.
    wakeups, period_us = lab.values("wakeup_us", load=load, tuning=tuning), 1000
    trade = {margin: spin_trade(wakeups, margin, period_us) for margin in range(0, 301, 2)}
    pd.DataFrame(trade, ["cycles on time", "CPU spent spinning"]).T.plot(
        title=f"tuning {tuning}, load {load}", xlabel="margin (µs)", ylabel="share", grid=True
    )

# %% [markdown]
# ## 4. What each setting gives
#
# The table has each cell's p99 of the wake-up latency in microseconds: the median over its runs.

# %%
p99 = lab.runs.pivot_table("p99_us", "tuning", "load", "median", sort=False)
p99.round(1)

# %% [markdown]
# To judge a setting, compare tunings that differ in nothing else: for P, that is `P` with `none`,
# `PM` with `M`, and so on. `figures` is a dict from tuning to figure, and need not hold every
# combination. For each such pair that it holds, divide the figure with `letter` by the figure
# without. Return the geometric mean of these ratios, so that halving and doubling cancel, or
# `np.nan` if there is no pair.
#
# *Questions.* A ratio below 1 is a gain. Was your guess right? Does a setting give the same idle as
# under load? Look in `lab.runs` at how far the runs of one cell differ: which of the ratios could
# be chance? Which settings were tried only on top of others, and what does that leave unknown?


# %% tags=["answer"]
def effect(figures, letter):
    raise NotImplementedError


# %%
if lab.check(4, effect):
    effects = {load: {x: effect(dict(p99[load].dropna()), x) for x in "PMCS"} for load in p99}
    display(pd.DataFrame(effects).round(3))

# %% [markdown]
# ## 5. The least tuning that passes
#
# Each setting has a price: privileges, memory, CPU time, and one more thing to keep right. Suppose
# that each cycle's work must end within the deadline below, and that one in a hundred may miss it.

# %%
verdicts = lab.verdicts(deadline="500us", max_miss_rate=0.01)
verdicts.style.hide()

# %% [markdown]
# Return the tuning with the fewest settings whose verdict is `"pass"` under every load, or `None`
# if there is none. Of equals, return any.
#
# *Questions.* Change the deadline and the miss rate above: where does your answer change? If it is
# `None`, is that for want of tuning or for want of samples?


# %% tags=["answer"]
def least_tuning(verdicts):
    raise NotImplementedError


# %%
if lab.check(5, least_tuning):
    print("Choice:", least_tuning(verdicts) or "no tuning is shown to pass")

# %% [markdown]
# ## 6. The next experiment
#
# A real controller also computes. Design an experiment that shows whether a tuning of your choice
# still meets a requirement then. It must
#
# - run the probe's mode `cycle` with a period of 1 ms and some `work`, such as `200us`;
# - measure untuned and tuned, each both idle and under a load, such as `cpu` or `stress`;
# - repeat each cell at least 5 times, and measure for at most 10 minutes in all;
# - state a requirement, and have enough slots in each cell to show it (Lab 2, exercise 6).
#
# The probe's keys for P, M, C and S are `priority` (0 is none), `lock_memory`, `cpu` and `spin`.
# Any of them can be an axis of the matrix. This example answers another question:
#
# ```yaml
# description: Round trips of two sizes
# probe: {mode: ping, period: 10ms}
# duration: 2s
# repeats: 2
# requirement: {deadline: 1ms, max_miss_rate: 0.1}
# matrix:
#   size: [64, 500]
# ```
#
# Write yours between the quotes. The check plans it, and measures nothing. To run it as root, save
# it as `experiments/mine.yml` and give `-e experiment=mine` to the experiment playbook.
#
# *Question.* Which result would change your choice in exercise 5?

# %% tags=["answer"]
experiment = """
"""

# %%
solved = lab.check(6, experiment)

# %%
lab.progress()
