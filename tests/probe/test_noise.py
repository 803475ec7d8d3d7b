import signal
import subprocess
import time


def test_time_that_the_kernel_gave_to_others_is_no_gap(binary):
    """Of five stops, some fall into a window. Each is a context switch."""
    argv = [binary, "noise", "--period", "100ms", "--count", "25"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as process:
        for _ in range(5):
            time.sleep(0.13)
            process.send_signal(signal.SIGSTOP)
            time.sleep(0.7)
            process.send_signal(signal.SIGCONT)
        title, *rows = process.communicate(timeout=60)[0].splitlines()
    assert (process.returncode, title, len(rows)) == (0, "time_ns,latency_ns", 25)
    gaps_ns = [int(row.split(",")[1]) for row in rows]
    assert 0 < max(gaps_ns) < 700_000_000
