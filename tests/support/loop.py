"""A user's control loop, which can be told to misbehave. It runs as a program of its own."""

import argparse
import os
import signal
import subprocess
import time

PERIOD_S = 0.01

parser = argparse.ArgumentParser()
parser.add_argument("--columns", default="rtt_us")
parser.add_argument("--seconds", type=float, default=30)
parser.add_argument("--count", type=int)
parser.add_argument("--freeze", type=int, help="The cycle at which it stops for 50 periods.")
parser.add_argument("--catch-up", action="store_true")
parser.add_argument("--quit", type=int)
options = parser.parse_args()

print(options.columns, flush=True)
began, cycle, rows = time.monotonic(), 0, 0
while cycle < round(options.seconds / PERIOD_S) and rows not in (options.count, options.quit):
    if rows == options.freeze:
        options.freeze = None
        subprocess.Popen(["sh", "-c", f"sleep {50 * PERIOD_S}; kill -CONT {os.getpid()}"])
        os.kill(os.getpid(), signal.SIGSTOP)
        cycle += 0 if options.catch_up else 50
        continue
    due = began + cycle * PERIOD_S
    time.sleep(max(0, due - time.monotonic()))
    # The times are those at which cycles were due, so this machine's own stalls leave no gap.
    stamp = time.monotonic() if options.catch_up else due
    cells = {"seq": cycle, "timestamp_ns": round(stamp * 1e9), "rtt_us": 5, "response_us": 7}
    cells |= {"compute_us": 9000 if cycle % 10 == 0 else 3, "sensor_us": "" if cycle % 4 else 2}
    print(",".join(str(cells[name]) for name in options.columns.split(",")), flush=True)
    cycle, rows = cycle + 1, rows + 1
