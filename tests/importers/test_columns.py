"""Plain tables, as programs write them and as spreadsheets and people save them."""

import numpy as np
import pytest

VALUES_NS = [12_500, 1_300_250, 14_000]
PLAIN = "seq,rtt_us\n0,12.5\n1,1300.25\n2,14\n"
GERMAN = "seq;rtt_us\n0;12,5\n1;1300,25\n2;14\n"
SAME_TABLE = {
    "plain": PLAIN,
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": PLAIN.replace(",", "   "),
    "space after the comma": PLAIN.replace(",", ", "),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "decimal commas in quotes": 'seq,rtt_us\n0,"12,5"\n1,"1300,25"\n2,14\n',
    "one column": "RTT (us)\n12.5\n1300.25\n14\n",
    "one column of decimal commas": "Latency, ms\n0,0125\n1,30025\n0,014\n",
    "thousands commas": PLAIN.replace("1300.25", '"1,300.25"'),
    "thousands points": GERMAN.replace("1300", "1.300"),
    "thousands spaces": GERMAN.replace("1300", "1\N{NO-BREAK SPACE}300"),
    "exponents": "seq,rtt_s\n0,1.25e-5\n1,1.30025E-3\n2,1.4e-05\n",
    "BOM": PLAIN.encode("utf-8-sig"),
    "UTF-16": PLAIN.encode("utf-16"),
    "UTF-16 without a BOM": PLAIN.encode("utf-16-le"),
    "Windows-1252": PLAIN.replace("rtt_us", "Latency [\N{MICRO SIGN}s]").encode("cp1252"),
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "CR": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "blank rows": "\n" + PLAIN.replace("\n", "\n\n  \n,\n"),
    "title": "Bench 3, evening\n\n" + PLAIN,
    "padded title": "Latency report;\n;\n" + GERMAN,
    "export details": "sep=;\nSamples;3\n" + GERMAN,
    "comments": "# by hand\n# seq rtt_us\n0 12.5\n# pause\n1 1300.25\n2 14\n",
    "row of units": PLAIN.replace("rtt_us\n", "rtt\n,us\n"),
    "units in cells": "seq rtt\n0 12.5 us\n1 1.30025 ms\n2 14000 ns\n",
    "quoted text": 'note,rtt_us\n"a, b",12.5\n"say ""c""",1300.25\nd,"14"\n',
    "trailing delimiter": "seq,rtt_us\n0,12.5,\n1,1300.25,\n2,14,\n",
    "footer": GERMAN + "Total;1326,75\nExported by the logger\n",
    "Markdown": "| seq | rtt_us |\n|---|---|\n| 0 | 12.5 |\n| 1 | 1300.25 |\n| 2 | 14 |\n",
    "timestamps with a unit": PLAIN.replace("seq", "time_s"),
}


def values_of(run):
    return np.concatenate([block.values for block in run.blocks(run.record.metric)]).tolist()


@pytest.mark.parametrize("kind", SAME_TABLE)
def test_a_table_reads_the_same_however_it_is_saved(importing, kind):
    importing.accept(importing.write(SAME_TABLE[kind]))
    assert values_of(importing.run) == VALUES_NS


@pytest.mark.parametrize(
    ("text", "complaint", "options", "values_ns"),
    [
        ("latency\n5\n", "has no unit", ["--unit", "ms"], [5_000_000]),
        ("5\n6\n", "has no unit", ["--unit", "\N{MICRO SIGN}s"], [5000, 6000]),
        ("rtt_us,jitter_us\n1,2\n", "'rtt_us', 'jitter_us'", ["--column", "Jitter"], [2000]),
        ("a,b\n1,2\n", "column is ambiguous", ["--column", "b", "--unit", "ns"], [2]),
        ("1,5\n2,5\n", "one number", ["--column", "1", "--unit", "us"], [1500, 2500]),
        ("1,5\n2,5\n", "2 columns", ["--column", "2", "--unit", "us"], [5000, 5000]),
        ("rtt_us\n1,234\n", "decimals or thousands", ["--decimal", "comma"], [1234]),
        ("rtt_us\n1,234\n", "decimals or thousands", ["--decimal", "point"], [1_234_000]),
        ("n;rtt_us\n0;950\n1;1.234\n", "line 3", ["--decimal", "comma"], [950_000, 1_234_000]),
        ("n;rtt_ns\n0;12.345\n", "'12.345'", ["--decimal", "comma"], [12_345]),
    ],
)
def test_an_ambiguous_table_needs_an_option(importing, text, complaint, options, values_ns):
    file = importing.write(text)
    assert complaint in importing.refuse(file)
    importing.accept(file, *options)
    assert values_of(importing.run) == values_ns


@pytest.mark.parametrize(
    ("text", "options", "complaint"),
    [
        (PLAIN, ["--unit", "ms"], "is in us, --unit says ms"),
        (PLAIN, ["--unit", "uss"], "did you mean 'us'"),
        (PLAIN, ["--column", "rrt_us"], "did you mean 'rtt_us'"),
        (PLAIN + "3", [], "line 5: the file is truncated"),
        (PLAIN + "3,", [], "line 5: the file is truncated"),
        (PLAIN + "3,15,5\n", [], "line 5: the row has 3 cells"),
        (PLAIN + "3,-1\n", [], "line 5: '-1' in column 'rtt_us' is negative"),
        (PLAIN + "3,inf\n", [], "line 5: 'inf'"),
        (PLAIN + "3,1798173910088688\n", [], "is over a day"),
        (PLAIN + "Total,3\n4,5\n", [], "line 5: 'Total,3' is not a row"),
        (GERMAN + "3;1.5\n", [], "line 5: '1.5' in column 'rtt_us' is not a number with"),
        ("rtt_us\n#DIV/0!\n1\n", [], "line 2: '#DIV/0!'"),
        ("rtt_us\nabout 5\n1\n2\n", ["--unit", "us"], "line 2: 'about 5'"),
        ("seq,rtt_us\n0,12,5\n1,13,5\n", [], "the header 'seq,rtt_us' has 2"),
        ("seq,rtt_us\n", [], "no rows of numbers"),
        ("seq,rtt_us\n0,\n1,\n", [], "has no values"),
        ("seq,host\n0,a\n1,b\n", ["--unit", "us"], "no column looks like a latency"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(importing, text, options, complaint):
    assert complaint in importing.refuse(importing.write(text), *options)


@pytest.mark.parametrize("missing", ["", "NaN", "n/a", "timeout"])
def test_a_cell_without_a_value_is_a_lost_sample(importing, missing):
    summary = importing.summary(importing.write(f"host,rtt_us\na,{missing}\nb,5\nc,7\n"))
    assert (summary["count"], summary["lost"], summary["mean_us"]) == (2, 1, 6)
    assert "count as lost" in importing.notes


@pytest.mark.parametrize(
    ("name", "metric"),
    [("rttUs", "rtt"), ("Wake-up (ms)", "wakeup"), ("period_ns", "period"), ("x_us", "latency")],
)
def test_the_name_gives_the_metric(importing, name, metric):
    assert importing.summary(importing.write(f"{name}\n5\n"))["metric"] == metric


def test_a_table_of_several_blocks_is_read_exactly_and_a_late_error_is_located(importing):
    values = np.random.default_rng(7).integers(1, 10**7, 200_000).tolist()
    rows = "".join(f"{n};{ns // 1000},{ns % 1000:03}\r\n" for n, ns in enumerate(values))
    text = "seq;rtt_us\r\n" + rows

    assert "line 200002: 'oops'" in importing.refuse(importing.write(text + "7;oops\r\n"))
    importing.accept(importing.write(text))
    assert values_of(importing.run) == values
