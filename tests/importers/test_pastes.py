"""Output that is partial, translated, redrawn or mixed. These texts follow the tools' sources."""

import pytest

from jitterlab.errors import InputError
from jitterlab.importers import read_file


def status(thread=0, count=1000, low=3, latest=5, high=40, process=811):
    return (
        f"T:{thread:2} ({process + thread:5}) P:80 I:1000 C:{count:7} Min:{low:7} Act:{latest:5}"
        f" Avg:{low + 1:5} Max:{high:8}\n"
    )


def cycles(*values):
    return "".join(f"{0:8}:{cycle:8}:{value:8}\n" for cycle, value in enumerate(values))


def replies(*seqs, time="time=0.300 ms"):
    return "".join(f"64 bytes from 192.0.2.2: icmp_seq={seq} ttl=64 {time}\n" for seq in seqs)


def timerlat(seconds, count, high, irq=9):
    return (
        f"  0 00:00:{seconds:02}   |  IRQ Timer Latency (us)  |  Thread Timer Latency (us)\n"
        f"  0 #{count} | 1 0 1 {irq} | 4 2 5 {high}\n"
    )


SCREEN = "policy: fifo: loadavg: 0.22 0.26 0.17 3/130 8478\n\n"
FOOTER = "# Min Latencies: 00003\n# Avg Latencies: 00003\n# Max Latencies: 00009\n"
FOOTER += "# Histogram Overflows: 00000\n"
TOTALS = "5 packets transmitted, 5 received, 0% packet loss, time 4ms\n"
TIMES = "rtt min/avg/max/mdev = 0.300/0.400/0.800/0.010 ms\n"
RTD = "RTD|      1.100|      2.500|      8.200|       0|     0|      1.100|{:11.3f}\n"

# name: text, form, count, lost, max_us, whether check may pass it
READ = {
    "Ctrl-C over the T": (
        SCREEN + "^C" + status(high=900)[2:] + status(1),
        *("summary", 2000, None, 900, True),
    ),
    "joined lines": (status().strip() + " " + status(1, high=90), "summary", 2000, None, 90, True),
    "another command's number": ("$ nproc\n4\n" + status(), "summary", 1000, None, 40, True),
    "a greeting below": (status() + "\nThanks", "summary", 1000, None, 40, True),
    "thread 0 not pasted": (status(1), "summary", 1000, None, 40, False),
    "a starved thread": (status() + status(1, count=0), "summary", 1000, None, 40, False),
    "the last cycle from its status": (
        cycles(9, 12, 14) + status(count=4, low=9, latest=640, high=640),
        *("samples", 4, None, 640, True),
    ),
    "an old leading zero": (cycles(0, 12, 9), "samples", 2, None, 12, True),
    "zeros under an earlier cycle's number": (
        cycles(1, 2) + f"{0:8}:{1:8}:{0:8}\n" * 2 + f"{0:8}:{4:8}:{7:8}\n",
        *("samples", 5, None, 7, True),
    ),
    "unlisted last milliseconds": (
        cycles(3, 40, *[5] * 994) + status(),
        *("samples", 997, None, 40, True),
    ),
    "an unlisted maximum": (cycles(3, *[5] * 995) + status(), "summary", 1000, None, 40, True),
    "cycles left out": (cycles(3, 4) + f"{0:8}:{9:8}:{7:8}\n", "samples", 3, None, 7, False),
    "French ping": (
        "PING 192.0.2.2 (192.0.2.2) 56(84) octets de données.\n"
        + replies(1, 2, time="temps=0,300 ms")
        + "3 paquets transmis, 2 reçus, 33,3333% packet loss, time 1002ms\n",
        *("samples", 2, 1, 300, True),
    ),
    "Chinese ping": (
        replies(1, 3, time="时间=1.50 毫秒")
        + "已发送 4 个包\N{FULLWIDTH COMMA} 已接收 2 个包, 50% 包丢失, 耗时 3004 毫秒\n",
        *("samples", 2, 2, 1500, True),
    ),
    "the tail of a ping": (replies(4, 5) + TOTALS + TIMES, "summary", 5, 0, 800, True),
    "ping's last line": (TIMES, "summary", None, None, 800, False),
    "a redrawn rtla": (timerlat(1, 10, 20) + timerlat(2, 20, 30), "summary", 20, None, 30, True),
    "an interrupt that woke nothing": (timerlat(1, 9, 20, 700), "summary", 9, None, 20, False),
    "Xenomai without totals": (RTD.format(19.5), "summary", None, None, 19.5, False),
    "a quiet hwlatdetect": (
        "Max Latency: Below threshold\nSamples recorded: 0\nSamples exceeding threshold: 0\n",
        *("summary", None, None, None, True),
    ),
}
REFUSED = {
    "a wrapped line": (status(1) + status().replace("Max:", "Max:\n"), "line 2.*wrapped"),
    "the rest of a line": (status() + "Avg:    6 Max:    1870\n", "line 2.*wrapped"),
    "nanoseconds without spacing": (" ".join(status(low=63456).split()) + "\n", "--unit ns"),
    "a negative latency": (status(low=-4), "negative"),
    "a longer second run": (status() + status(count=2000, high=50), "two runs"),
    "two screens": (SCREEN + status(high=900) + SCREEN + status(count=2000), "two runs"),
    "another run's histogram": (status() + "000003 000020\n000009 000001\n" + FOOTER, "two runs"),
    "a histogram without its tail": ("# Histogram\n000003 000020\n" + FOOTER, "not from 3 to 9"),
    "samples above the maximum": (cycles(3, 99) + status(), "two runs"),
    "a table under a status": ("# " + status() + "0,50\n1,51\n2,900\n", "a table is mixed"),
    "two tools": (status() + replies(1), "line 2.*of cyclictest and of ping"),
    "pings without headers": (replies(1, 2, 3, 1, 2), "two runs"),
    "long pings without headers": (replies(*range(1, 5000), 1), "two runs"),
    "a reply above the maximum": (replies(1, time="time=9.00 ms") + TOTALS + TIMES, "two runs"),
    "a time in an unknown unit": (replies(1) + replies(2, time="time=9 jiffies"), "line 2"),
    "a longer second rtla": (timerlat(5, 10, 20) + timerlat(10, 20, 30), "two runs"),
    "Xenomai twice": (RTD.format(19.5) + RTD.format(8.2), "two runs"),
    "German Windows": ("Antwort von 192.0.2.2: Bytes=32 Zeit<1ms TTL=55\n", "Windows ping"),
    "signaltest": (status().replace(" I:1000", ""), "signaltest"),
    "irtt's text": ("seq=0 rtt=341µs rd=1µs sd=2µs ipdv=n/a\n", "with -o"),
    "ddsperf pong": ("[7] participant lab:7: new (self)\n", "output of `ping`"),
}


@pytest.mark.parametrize("name", READ)
def test_a_paste_gives_its_figures(importing, name):
    text, *expected = READ[name]
    summary = importing.summary(importing.write(text))
    found = [summary[key] for key in ("count", "lost", "max_us")]
    assert [importing.run.form, *found, "no-footer" not in summary["flags"]] == expected


@pytest.mark.parametrize("name", REFUSED)
def test_a_paste_is_refused_for_its_cause(importing, name):
    text, cause = REFUSED[name]
    with pytest.raises(InputError, match=f"input.*{cause}"):
        read_file(importing.write(text))


def test_the_advice_on_several_targets_gives_one_of_them(importing, fixtures):
    file = fixtures / "fping-two-targets.txt"
    assert "('127.0.0.1', '127.0.0.2'); choose one with --column" in importing.refuse(file)
    importing.accept(file, "--column", "127.0.0.1")
    importing.accept(file, "--column", "127.0.0.2")
    assert sorted(summary["max_us"] for summary in importing.summaries()) == [48, 172]


def test_the_advice_on_a_cut_histogram_gives_its_footer(importing):
    assert importing.summary(importing.write("# Histogram\n" + FOOTER))["max_us"] == 9


def test_overruns_are_skipped_slots(importing, fixtures):
    assert importing.summary(fixtures / "made-xenomai.txt")["skipped"] == 2
