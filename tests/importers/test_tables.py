"""What a table is: samples with their losses, a histogram, or figures that are neither."""

import numpy as np
import pytest

from jitterlab.errors import InputError
from jitterlab.importers import latency_columns, read_file
from jitterlab.importers.columns import histogram
from jitterlab.store.measurements import Outcome, Samples


@pytest.fixture
def read(importing):
    def read(text, **options):
        imported = read_file(importing.write(text), **options)
        if isinstance(imported.data, Samples):
            imported.data.chunks = list(imported.data.chunks)
        return imported

    return read


def field(imported, name):
    return np.concatenate([getattr(chunk, name) for chunk in imported.data.chunks])


def lost(imported, name="seq"):
    return field(imported, name)[field(imported, "outcome") == Outcome.LOST].tolist()


def numbered(numbers, name="seq"):
    return f"{name},rtt_us\n" + "".join(f"{n},{50 + row % 7}\n" for row, n in enumerate(numbers))


@pytest.mark.parametrize(
    ("numbers", "missing"),
    [
        pytest.param([0, 1, 2, 3, 9, 10], [4, 5, 6, 7, 8], id="gap"),
        pytest.param([700, 701, 703], [702], id="excerpt"),
        pytest.param([0, 10, 20, 50, 60], [30, 40], id="steps of ten"),
        pytest.param([0, 2, 4, 6], [], id="steps of two"),
        pytest.param([65534, 65535, 0, 1], [], id="wrap"),
        pytest.param([65533, 65534, 1, 2], [65535, 65536], id="loss across a wrap"),
        pytest.param([2**32 - 1, 0, 1, 3], [2**32 + 2], id="32-bit wrap"),
        pytest.param([32766, 32767, -32768, -32766], [32769], id="signed wrap"),
        pytest.param([n % 256 for n in range(700) if n != 511], [511], id="8-bit wraps"),
        pytest.param([65533, 65534, 0, 65535, 1, 2], [], id="late across a wrap"),
        pytest.param([*range(100), 0, 1, 3], [102], id="restart"),
        pytest.param([*range(10, 20), 0, 1, 2], [], id="restart below an excerpt"),
        pytest.param([998, 999, 0, 1], [], id="wrap at a thousand"),
        pytest.param([1, 0, 3, 2, 4, 7, 6], [5], id="late rows"),
        pytest.param([0, 3, 4, 1, 2, 6], [5], id="late rows, not a restart"),
        pytest.param([0, 1, 1, 0, 2, 4], [3], id="duplicates"),
        pytest.param([9, 8, 7, 4, 3], [5, 6], id="newest first"),
        pytest.param(["998.0", '"1,000"', '"1,001"'], [999], id="from a spreadsheet"),
    ],
)
def test_numbers_that_a_sequence_skips_are_losses(read, numbers, missing):
    imported = read(numbered(numbers))
    assert lost(imported) == missing
    assert imported.counts.get("lost", 0) == len(missing)
    kept = field(imported, "value_ns")[field(imported, "outcome") == Outcome.OK]
    assert kept.tolist() == [(50 + row % 7) * 1000 for row in range(len(numbers))]


@pytest.mark.parametrize(
    "name", ["Sequence No.", "icmp_seq", "iteration", "Cycle", "sample #", "n"]
)
def test_a_sequence_has_many_names(read, name):
    assert lost(read(numbered([1, 2, 3, 5], name))) == [4]


def test_what_does_not_count_rows_gives_no_losses(read):
    assert not read(numbered([7, 300, 7, 300], "id")).counts
    imported = read(numbered([0, 1003, 1999, 3001]))
    assert not imported.counts
    assert "missing rows are not counted" in " ".join(imported.notes)


@pytest.mark.parametrize("by_thread", [False, True])
def test_each_thread_has_its_own_sequence(read, by_thread):
    slots = [(t, n) for n in range(6) for t in range(2) if (t, n) != (1, 3)]
    rows = sorted(slots) if by_thread else slots
    imported = read("tid,seq,rtt_us\n" + "".join(f"{900 + t},{n},5\n" for t, n in rows))
    assert (lost(imported, "thread"), lost(imported)) == ([1], [3])


def test_threads_may_share_one_sequence(read):
    rows = "".join(f"{n % 3},{n},5\n" for n in range(20) if n != 7)
    assert lost(read("thread,seq,rtt_us\n" + rows)) == [7]


def test_a_long_table_loses_exactly_what_is_missing(read):
    chance = np.random.default_rng(3)
    numbers = np.arange(300_000)
    missing = np.sort(chance.choice(numbers[10:-10], 900, replace=False))
    kept = np.delete(numbers, missing)
    late = np.arange(5, len(kept) - 5, 3)  # Whichever row ends a block, a late one is near.
    kept[late], kept[late + 1] = kept[late + 1], kept[late]
    assert lost(read(numbered(kept % 2**16))) == missing.tolist()


@pytest.mark.parametrize("rows", [30, 200_000])
def test_shuffled_rows_are_refused_until_sorted(read, rows):
    numbers = np.random.default_rng(3).permutation(np.delete(np.arange(rows), 7))
    with pytest.raises(InputError, match=r"out of order.*Sort the rows"):
        read(numbered(numbers))
    assert lost(read(numbered(sorted(numbers)))) == [7]


@pytest.mark.parametrize("name", ["seq", "cycle"])
def test_several_counters_are_refused_until_their_column_is_named(read, name):
    rows = "".join(f"{t},{n},5\n" for n in range(50) for t in "ab" if (t, n) != ("b", 3))
    with pytest.raises(InputError, match=r"repeats itself.*'thread'"):
        read(f"axis,{name},rtt_us\n{rows}")
    assert lost(read(f"thread,{name},rtt_us\n{rows}")) == [3]


@pytest.mark.parametrize("name", ["thread", "CPU", "task_id"])
def test_a_thread_needs_no_sequence(read, name):
    assert field(read(f"{name},rtt_us\n7,5\n3,6\n7,5\n"), "thread").tolist() == [0, 1, 0]


def test_a_long_gap_comes_in_pieces_and_a_huge_one_is_refused(read):
    imported = read(numbered([0, 1, 1_200_002]))
    assert imported.counts == {"lost": 1_200_000}
    assert max(len(chunk.seq) for chunk in imported.data.chunks) <= 500_000
    with pytest.raises(InputError, match="line 4: column 'seq' skips 999,999,999,998 numbers"):
        read(numbered([0, 1, 10**12]))


@pytest.mark.parametrize(
    "text",
    [
        'rtt_us\n""\n5\n""\n6\n',
        '"host","rtt_us"\n"a",""\n"a","5"\n"",""\n"a","6"\n',
        '"seq","rtt_us"\n"0",""\n"1","5"\n"",""\n"2",""\n"3","6"\n',
        "> seq,rtt_us\n> 0,\n> 1,5\n> 3,6\n",
        "".join(f"Dec 25 10:00:01 pi app[7]: {r}\n" for r in ("seq,rtt_us", "0,", "1,5", "3,6")),
        "  seq rtt_us\n  0 NaN\n  1 5\n^C  3 6\n",
    ],
)
def test_losses_keep_their_place(read, text):
    assert field(read(text), "value_ns").tolist() == [0, 5000, 0, 6000]


@pytest.mark.parametrize(
    ("name", "times", "first_ns"),
    [
        ("time_s", ["1.001", "1.002", "1.005"], 1_001_000_000),
        ("Time (ms)", ["0,5", "1,5", "4,5"], 500_000),
        ("timestamp_ns", [f"170000000000{n}000001" for n in (1, 2, 5)], 1700000000001000001),
        ("date", [f"1970-01-02T01:00:00.00{n}+01:00" for n in (1, 2, 5)], 86_400_001_000_000),
    ],
)
def test_a_clock_with_a_unit_times_every_slot(read, name, times, first_ns):
    rows = "".join(f"{n};{time};7\n" for n, time in zip((0, 1, 4), times, strict=True))
    found = field(read(f"seq;{name};rtt_us\n{rows}"), "time_ns")
    assert found.tolist() == [first_ns + n * 10**6 for n in range(5)]


@pytest.mark.parametrize(
    "rows", ["timestamp;rtt_us\n0;5\n1000;6\n", "Date;rtt_us\n01/02/26 10:00;5\n01/02/26 10:01;6\n"]
)
def test_a_clock_that_cannot_be_read_is_named_and_not_guessed(read, rows):
    imported = read(rows)
    assert imported.data.chunks[0].time_ns is None
    assert "are not read; write ISO dates" in " ".join(imported.notes)


ONE_CPU = {0: {3000: 40, 4000: 1900, 9000: 2}}
TWO_CPUS = {**ONE_CPU, 1: {4000: 7}}
OSADL = "000002\t000000\n000003\t000040\n000004\t001900\n000009\t000002\n"


@pytest.mark.parametrize(
    ("text", "options", "counts"),
    [
        (OSADL, {}, ONE_CPU),
        (OSADL.replace("\n", "\tchecked\n"), {}, ONE_CPU),
        (OSADL, {"column": "2", "unit": "us"}, ONE_CPU),
        ("latency_us,count\n3,40\n4,1900\n9,2\n", {"column": "latency"}, ONE_CPU),
        ("count,latency_us\n40,3\n1900,4\n2,9\n", {}, ONE_CPU),
        ("# bin frequency\n3 40\n4 1900\n9 2\n", {"unit": "us"}, ONE_CPU),
        ("Latenz (ms);Anzahl\n0,003;40\n0,004;1.900\n0,009;2\nSumme;1.942\n", {}, ONE_CPU),
        ("rtt_us,count,percent\n3-4,40,2.1\n4-5,1900,97.8\n9-10,2,0.1\n", {}, ONE_CPU),
        ("latency_us,CPU 0,CPU 1,total\n3,40,0,40\n4,1900,7,1907\n9,2,,2\n", {}, TWO_CPUS),
        (
            "time,a,b\n000003,000040,000000\n000004,001900,000007\n000009,000002,000000\n",
            {},
            TWO_CPUS,
        ),
    ],
)
def test_bins_with_counts_are_a_histogram_that_cannot_pass(read, text, options, counts):
    imported = read(text, **options)
    assert (imported.data.counts, imported.data.bin_ns) == (counts, 1000)
    assert imported.flags == ["no-footer"]


@pytest.mark.parametrize(
    "rows", ["0 0\n1 0\n2 40\n3 900\n4 58\n5 0\n6 1\n", "2 40\n3 900\n4 58\n6 1\n"]
)
def test_a_bare_histogram_is_read_once_it_has_the_advised_header(read, rows):
    for column in (None, "1", "2"):
        with pytest.raises(InputError, match=r"looks like a histogram.*latency_us.*count"):
            read(rows, column=column, unit="us")
    assert read("latency_us count\n" + rows).data.counts[0][3000] == 900


@pytest.mark.parametrize(
    ("text", "options", "complaint"),
    [
        ("bin,cpu0,cpu1\n3,40,0\n4,9,7\n", {"column": "cpu0"}, "a histogram, not samples"),
        ("latency_us,count\n3,4\n5,9\n6,1\n7,1\n3,1\n", {}, "line 6: this bin is listed twice"),
        ("us count\n50 3\n47 1\n52 2\n48 1\n", {}, "ambiguous.*remove column 'count'"),
        ("us count\n50 1\n51 2\n52 3\n", {}, "ambiguous.*remove column 'count'"),
        ("latency_us,count\n3,4\n5,0.5\n", {}, "line 3: the row is not a bin with counts"),
        ("latency_us,count\n3,4\n>5,7\n", {}, "line 3: '>5'"),
        ("latency_us,count\nNaN,40\n4,1900\n5,58\n", {}, "line 2: the row is not a bin"),
        ("latency_us,count\n3,0\n5,0\n", {}, "holds no sample"),
        ("seq,rtt_us\n0,5\nseq,rtt_us\n0,6\n", {}, "line 3: the header is repeated"),
        ('n,rtt_us\n0,5\n"1,6\n2,7\n', {}, "line 3: a quote is not closed"),
        ("sent_ns,recv_ns\n100,150\n200,260\n300,350\n", {}, "no column looks like a latency"),
        ("seq,rtt\n1,5\n2,6\n3,5\n", {"column": "seq"}, "like a counter"),
    ],
)
def test_a_refusal_names_its_cause(read, text, options, complaint):
    with pytest.raises(InputError, match=complaint):
        read(text, unit=None if "_" in text else "us", **options)


def test_a_histogram_has_a_limit(read, monkeypatch):
    monkeypatch.setattr(histogram, "MAX_CELLS", 2)
    with pytest.raises(InputError, match="too large"):
        read("latency_us,count\n3,40\n4,1900\n9,2\n")


NOT_SAMPLES = {
    "percentile,latency_us\n50,21\n90,30\n99,64\n": "percentiles",
    "rank %,latency_us\n50,21\n90,30\n99,64\n": "percentiles",
    "p50 21\np90 30\np99 64\nmax 90\n": "percentiles",
    "50 21\n90 30\n99 64\n99.9 220\n": "percentiles",
    "Latency Distribution\n 50% 250.00us\n 90% 700.00us\n 99% 5.80ms\n": "percentiles",
    "Value Percentile 1/(1-Percentile)\n0.01 0.0 1.0\n0.02 0.5 2.0\n": "percentiles",
    ",rtt_us\ncount,9\nmean,5\nstd,1\nmin,2\n25%,3\n50%,4\n75%,6\nmax,9\n": "percentiles",
    "sec,min_us,avg_us,max_us\n1,1,2,9\n2,1,2,8\n": "aggregates",
    "time,max\n1,9\n2,8\n": "aggregates",
    "test,p50_us,p99_us\na,1,5\nb,2,6\n": "aggregates",
    "time_s,samples,latency_us\n1,1000,9\n2,1000,8\n": "aggregates",
    "t=1 min 1 avg 2 max 9\nt=2 min 1 avg 2 max 8\n": "aggregates",
    "[ 5] 0.00-1.00 sec 128 KB 0.012 ms\n[ 5] 1.00-2.00 sec 128 KB 0.014 ms\n": "aggregates",
    " 1  gw (10.0.0.1)  0.3 ms  0.2 ms\n 2  r2 (10.0.1.1)  1.3 ms  1.2 ms\n": "unsupported tool",
    "4 KiB <<< /dev/sda: request=1 time=200 us\n" * 2: "unsupported tool",
}


@pytest.mark.parametrize("text", NOT_SAMPLES)
def test_no_option_makes_samples_of_other_figures(read, text):
    for column in (None, "1", "2", "3", "4"):
        with pytest.raises(InputError, match=NOT_SAMPLES[text]):
            read(text, column=column, unit="us")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("count,latency_us\n1,50\n2,51\n", {}),
        ("load %,rtt_us\n95%,50\n99%,51\n", {}),
        ("seq load% rtt_us\n0 99% 50\n1 95% 51\n", {}),
        ("load % rtt_us\n99% 50\n95% 51\n", {}),
        ("seq load % rtt_us\n0 99 % 50\n1 95 % 51\n", {}),
        ("load_percent rtt_us\n99 50\n95 51\n", {}),
        ("latency_us,retry_count\n50,0\n51,3\n", {}),
        ("t1,t2,rtt_us\n100,150,50\n200,251,51\n", {}),
        ("seq,rtt_us,max_us\n0,50,50\n1,51,51\n", {}),
        ("time_s,latency_us,cpu_freq,load %\n1,50,1500,50%\n2,51,1500,99%\n", {}),
        ("sample,cpu0,cpu1\n1,50,6\n2,51,8\n", {"column": "cpu0", "unit": "us"}),
        ("0 50\n1 51\n", {"column": "2", "unit": "us"}),
        ("[INFO] loop latency = 50 us\n[INFO] loop latency = 51 us\n", {}),
    ],
)
def test_samples_that_resemble_other_tables_stay_samples(read, text, options):
    assert field(read(text, **options), "value_ns").tolist() == [50_000, 51_000]


def test_a_count_that_numbers_the_rows_is_no_histogram(read):
    imported = read("delay,count\n254 us,1\n134 us,2\n115 us,3\n")
    assert field(imported, "value_ns").tolist() == [254_000, 134_000, 115_000]


def test_whatever_is_left_out_is_named(read):
    notes = " ".join(read("Warm-up 700 us\nrtt_us\n5\n#900\n6\nMax 6\nSpike of 800 us\n").notes)
    for left_out in ("Line 1 ('Warm-up 700 us')", "Comments that hold", "Line 6", "Line 7"):
        assert left_out in notes


def test_latency_columns_are_those_with_a_unit(importing, fixtures):
    table = (
        "seq,time_s,wakeup_us,Work (ms),rtt,delay,max_us\n0,0.1,5,1,2,3 us,5\n1,0.2,6,1,2,4 us,6\n"
    )
    assert latency_columns(importing.write(table)) == ["wakeup_us", "Work (ms)", "delay"]
    for other in ("latency_us,count\n3,40\n4,9\n", "5\n6\n", "Dear colleague\n", b"\0\1\2"):
        assert latency_columns(importing.write(other)) == []
    assert latency_columns(fixtures / "ping.txt") == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("seq,time_s\n0,0.001\n1,0.002\n2,0.003\n", "may be a clock"),
        ("seq,time_s\n0,0.001\n", "may be a clock"),
        ("seq;Monotonic (s)\n0;7,5\n1;7,6\n", "may be a clock"),
        ("seq,time_ms\n" + "".join(f"{n},{n // 2}\n" for n in range(40)), "may be a clock"),
        ("seq,time_ms\n" + "".join(f"{n},{n % 20}\n" for n in range(40)), "may be a clock"),
        ("latency_us,count\n5,\n6,\n9,\n", "without their counts"),
        ("bin_us\n10\n20\n50\n", "without their counts"),
        ("Histogram\nlatency_us\n10\n20\n50\n", "without their counts"),
        ("latency_us\n0\n5\n10\n15\n", "without their counts"),
    ],
)
def test_neither_a_clock_nor_bare_bins_are_latencies(importing, text, complaint):
    assert complaint in importing.refuse(importing.write(text))


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("seq,time_us\n0,5\n1,6\n2,7\n", "2"),
        ("seq,time_us\n0,5\n1,7\n2,6\n", None),
        ("seq,latency_us\n0,0\n1,5\n2,10\n", None),
    ],
)
def test_latencies_that_rise_by_chance_can_be_read(importing, text, column):
    chunks = read_file(importing.write(text), None, column).data.chunks
    assert sum(len(chunk.value_ns) for chunk in chunks) == 3
