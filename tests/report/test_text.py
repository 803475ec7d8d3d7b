"""Names from users stay text, and results never overwrite measurements."""

import csv
import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import jitterlab
from jitterlab.report.formats import Column, Table, as_csv, as_latex, as_markdown, as_text
from support.runs import cli, imported, latencies, measured, probe_records, write_probe_file


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "a;=1"])
def test_a_spreadsheet_finds_no_formula_in_csv(name):
    text = as_csv([{name: name, "list": [name], "number": -1.5}])
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not [c for c in cells if c.lstrip().startswith(tuple("=+-@")) and c != "-1.5"]
    assert text.endswith(",-1.5\n")


def test_latex_and_markdown_escape_their_markup():
    table = Table([Column("cell", ["[a_b] & 5% \\input{x}\n$<i>|"])])
    assert as_latex(table).splitlines()[3] == (
        r"{[}a\_b{]} \& 5\% \textbackslash{}input\{x\} \$\textless{}i\textgreater{}\textbar{} \\"
    )
    assert as_markdown(table).splitlines()[2] == r"| \[a\_b\] \& 5% \\input{x} \$\<i\>\| |"


def test_columns_align_with_wide_characters():
    assert (
        as_text(Table([Column("a", ["負荷"]), Column("n", ["10"], True)])) == "a      n\n負荷  10\n"
    )


def test_a_terminal_gets_no_escape_sequence(tmp_path):
    name = "\x1b]0;title\x07"
    measured(tmp_path / "c", "r", [1], factors={"load": name}, status="invalid", reasons=[name])
    for command, code in (("summary", 0), ("check", 3)):
        output = cli(command, tmp_path / "c", code=code).stdout
        assert "\x1b" not in output
        assert output.count("\\x1b]0;title\\x07") >= 2


def test_plots_show_names_as_written(tmp_path):
    for name in ("_hidden", "$not^maths^$"):
        imported(tmp_path, name, latencies(1, 100))
    ax = jitterlab.plot_tail(tmp_path, ax=Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    assert len(ax.get_legend().get_texts()) == 2


def test_plots_lose_no_sample_and_no_spike(tmp_path):
    rtt = latencies(1, 50_000)
    rtt[12_345] = 80_000_000
    run = measured(tmp_path / "c", "r", rtt)
    histogram, tail, time = Figure().subplots(3)
    assert jitterlab.plot_histogram(run, ax=histogram).patches[0].get_data().values.sum() == 50_000
    assert list(jitterlab.plot_tail(run, ax=tail).lines[0].get_xydata()[-1]) == [80_000, 1 / 50_000]
    assert np.nanmax(jitterlab.plot_time(run, ax=time).lines[0].get_ydata()) == 80_000


def test_a_report_is_never_written_over_a_measurement(tmp_path):
    run = measured(tmp_path / "c", "r", [1])
    probe_file = write_probe_file(tmp_path / "probe.bin", probe_records([1]))
    for out in (run / "run.json", probe_file):
        before = out.read_bytes()
        assert "never changed" in cli("report", run, "--out", out, code=2).stderr
        assert out.read_bytes() == before


@pytest.mark.parametrize("highest_ns", [40_000, 9_000_000])
def test_an_axis_of_times_from_zero_starts_at_zero(tmp_path, highest_ns):
    ax = jitterlab.plot_overview(imported(tmp_path, "a", [0, highest_ns]), ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert ax.get_xlim()[0] == 0 < highest_ns / 1000 < ax.get_xlim()[1]
