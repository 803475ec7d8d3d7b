"""Runs in a guest: makes a gpio-sim chip and plays the wires that it lacks.

Each argument, OUT:ADDRESS:IN, leads this guest's line OUT to line IN of the guest at ADDRESS.
"""

from __future__ import annotations

import contextlib
import os
import select
import socket
import subprocess
import sys
import time
from pathlib import Path

LINES = 8
PORT = 7450
LOOK_S = 0.002
REPEAT_S = 1  # The other guest may have rebooted.


def make_chip() -> Path:
    device = Path("/sys/kernel/config/gpio-sim/lab")
    if not device.parent.exists():
        subprocess.run(["mount", "-t", "configfs", "configfs", "/sys/kernel/config"], check=True)
    if not device.exists():
        (device / "bank").mkdir(parents=True)
        (device / "bank/num_lines").write_text(str(LINES))
        (device / "live").write_text("1")
    names = [(device / name).read_text().strip() for name in ("dev_name", "bank/chip_name")]
    return Path("/sys/devices/platform", *names)


def play(chip: Path, wires: list[list[str]]) -> None:
    values = [os.open(chip / f"sim_gpio{out}/value", os.O_RDONLY) for out, _, _ in wires]
    pulls = [os.open(chip / f"sim_gpio{line}/pull", os.O_WRONLY) for line in range(LINES)]
    link = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    link.bind(("", PORT))
    levels: dict[int, int] = {}
    repeat_at = 0.0
    while True:
        if time.monotonic() > repeat_at:
            levels, repeat_at = {}, time.monotonic() + REPEAT_S
        for value, (_, address, line) in zip(values, wires, strict=True):
            level = int(os.pread(value, 2, 0))
            if levels.get(value) != level:
                levels[value] = level
                with contextlib.suppress(OSError):
                    link.sendto(bytes([int(line), level]), (address, PORT))
        if select.select([link], [], [], LOOK_S)[0]:
            led_to, level = link.recv(2)
            os.pwrite(pulls[led_to], b"pull-up" if level else b"pull-down", 0)


if __name__ == "__main__":
    play(make_chip(), [argument.split(":") for argument in sys.argv[1:]])
