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
# # Lab 1: Sockets and the stack
#
# A controller sends a small message and waits for the reply. Where does the time go: on the cable,
# or in the two computers?
#
# **Goals.** Afterwards you can
#
# - write a correct request and reply over UDP and over TCP, and build a raw Ethernet frame;
# - work out how long a message occupies the wire;
# - split a measured round trip into a fixed cost and a cost for each byte.
#
# | Minutes | Part |
# |---:|:---|
# | 10 | The data |
# | 20 | 1. A request over UDP |
# | 15 | 2. A request over TCP |
# | 10 | 3. A raw frame |
# | 20 | 4. Time on the wire |
# | 15 | 5. The measured round trips |
# | 20 | 6. Stack against wire |
# | 10 | Is the difference real? |
#
# **How to work.** Run the cells in order. In each exercise, replace `raise NotImplementedError`
# with your code, then run the cell below it: it tests your answer and gives a hint, or puts your
# code to use. Answer the *questions* in a cell of your own, from what your data shows.

# %%
# ruff: noqa: ANN001, ANN201, F401
import socket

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
lab = open_lab("sockets", campaign, live=live, duration=duration)
print(lab)

# %% [markdown]
# ## The data
#
# A client sent a request, waited for a server to echo it, and sent the next. The experiment, after
# Silva, Almeida, Sousa and Marau, varies the payload's `size` in bytes and the `transport`:
#
# | Transport | Socket | The kernel adds |
# |:---|:---|:---|
# | `raw` | `AF_PACKET` | no protocol: the program addresses Ethernet frames itself |
# | `udp` | `SOCK_DGRAM` | IP routing, ports, a checksum, fragmentation |
# | `tcp` | `SOCK_STREAM` | IP routing, ports, a checksum, order, retransmission, flow control |
#
# On the local lab both ends are network namespaces of one machine, joined by a virtual cable. The
# protocol code is real, but there is no network card and no wire. One combination of transport and
# size is a *cell*; each cell was measured in several *runs*. `lab.samples` has a row for each
# request, and `rtt_us` is its round trip in microseconds.
#
# *Question.* Before you look further, write down a guess. Which transport is fastest, and by how
# much? How much slower is the largest message than the smallest?

# %%
lab.samples.head()

# %% [markdown]
# ## 1. A request over UDP
#
# A datagram arrives whole or not at all, and nothing tells the sender which. The reply to an old
# request may also turn up while you wait for a new one.
#
# Send `payload` to the echo server at `address`, a `(host, port)` pair, and return the reply that
# equals it. Ignore any other datagram. Return `None` when nothing has come for `timeout_s` seconds.
# You need `socket.socket`, `settimeout`, `sendto` and `recv`. The check starts servers on
# 127.0.0.1, some of which misbehave.


# %% tags=["answer"]
def udp_exchange(address, payload, timeout_s):
    raise NotImplementedError


# %%
solved = lab.check(1, udp_exchange)

# %% [markdown]
# ## 2. A request over TCP
#
# TCP delivers a stream of bytes and keeps no boundaries between messages. `recv(n)` returns what
# has arrived, up to `n` bytes, and `b""` once the peer has closed.
#
# Send all of `payload` on the open socket `connection`, and return the whole echo. Raise
# `ConnectionError` if the server closes first.
#
# *Question.* One request of a 1 ms loop is lost. What happens to the next ten under UDP, and what
# under TCP?


# %% tags=["answer"]
def tcp_exchange(connection, payload):
    raise NotImplementedError


# %%
solved = lab.check(2, tcp_exchange)

# %% [markdown]
# ## 3. A raw frame
#
# Opening a raw socket takes privileges, but building what it sends does not:
#
# | Bytes | Field |
# |---:|:---|
# | 6 | destination address |
# | 6 | source address |
# | 2 | EtherType, most significant byte first: use 0x88b5, which is set aside for experiments |
# | 46 to 1500 | payload, filled up with zeros if it is shorter |
#
# Return the frame as `bytes`. The addresses are text, such as `"02:00:00:00:00:01"`. Leave out the
# checksum, which the card adds.
#
# *Question.* How can the receiver tell 20 bytes of payload from the padding?


# %% tags=["answer"]
def ethernet_frame(destination, source, payload):
    raise NotImplementedError


# %%
if lab.check(3, ethernet_frame):
    print(ethernet_frame("02:00:00:00:00:02", "02:00:00:00:00:01", b"hello").hex(" ", -2))

# %% [markdown]
# ## 4. Time on the wire
#
# On full-duplex Ethernet each frame takes 38 bytes beside its payload: preamble 8, header 14,
# checksum 4 and a gap of 12. The payload is 46 to 1500 bytes, and the protocols' headers are part
# of it:
#
# | Transport | In every frame | Once in a message |
# |:---|:---|:---|
# | `raw` | nothing | nothing |
# | `udp` | IPv4, 20 bytes | UDP, 8 bytes |
# | `tcp` | IPv4, 20 bytes, and TCP with timestamps, 32 bytes | nothing |
#
# Return the microseconds that one message of `size` bytes takes, one way, at `bits_per_s`. A
# message that does not fit fills one frame and goes on in the next. Ignore acknowledgements.


# %% tags=["answer"]
def wire_time_us(transport, size, bits_per_s):
    raise NotImplementedError


# %%
sizes = sorted(lab.runs["size"].unique())
transports = sorted(lab.runs["transport"].unique())
if has_wire := lab.check(4, wire_time_us):
    wire = pd.DataFrame({t: [wire_time_us(t, s, 1e9) for s in sizes] for t in transports}, sizes)
    display(wire.rename_axis("size").round(2))

# %% [markdown]
# ## 5. The measured round trips
#
# From `samples`, make a table of the median `rtt_us`, with a row for each `size` and a column for
# each `transport`. See `DataFrame.pivot_table`.
#
# *Questions.* How good was your guess? Exercise 4 says at which size a message needs a second
# frame: does the plot show it?


# %% tags=["answer"]
def median_table(samples):
    raise NotImplementedError


# %%
if has_medians := lab.check(5, median_table):
    medians = median_table(lab.samples)
    display(medians.round(1))
    ax = medians.plot(marker="o", xlabel="payload (bytes)", ylabel="median round trip (µs)", ylim=0)
    lab.mark(ax)

# %% [markdown]
# ## 6. Stack against wire
#
# A trip passes down the sender's stack and up the receiver's, and wakes the receiver. Model one
# trip, half of a round trip, as `fixed + size * per_byte`.
#
# Fit that line by least squares to two arrays, the sizes and their round trips. Return the fixed
# cost in **microseconds** and the cost of a byte in **nanoseconds**.
#
# *Questions.* The last table divides the measured trip by the time that a gigabit cable would add.
# Where would a faster network help, and where a faster computer? Can you believe your cost of a
# byte, given the scatter in the plot above? What would a real network card add?


# %% tags=["answer"]
def stack_costs(sizes, rtt_us):
    raise NotImplementedError


# %%
if lab.check(6, stack_costs) and has_medians:
    lines = {transport: medians[transport].dropna() for transport in medians}
    costs = {t: stack_costs(m.index.to_numpy(), m.to_numpy()) for t, m in lines.items()}
    display(pd.DataFrame(costs, ["fixed (µs)", "a byte (ns)"]).round(2))
    if has_wire:
        display((medians / 2 / wire).round(1).rename_axis(index="size", columns="stack / wire"))

# %% [markdown]
# ## Is the difference real?
#
# Two runs of one cell never agree exactly. `jitterlab.compare` divides B by A, and from the spread
# between runs gives an interval, `low` to `high`, for that ratio. Below, A is UDP and B is TCP.
#
# *Questions.* At which sizes does the interval leave out 1? Does "no difference shown" mean that
# there is none? Compare `raw` with `udp` too. Which transport would you give a 1 ms control loop,
# and is speed the reason?

# %%
ratios = jitterlab.compare(lab.paths(transport="udp"), lab.paths(transport="tcp"), metric="rtt")
ratios.query("figure == 'p50'")[["cell", "a", "b", "ratio", "low", "high", "verdict"]].round(2)

# %%
lab.progress()
