"""Imported runs of every form, in the commands that judge and report them."""

import pytest

FORMS = ["cyclictest-histogram.txt", "cyclictest-summary.txt", "cyclictest-verbose.txt"]
SPARSE = ["made-xenomai.txt", "made-hwlatdetect.txt"]  # No count; a negative minimum, or none.
LOOSE = ["--max-miss-rate", "0.1"]


@pytest.mark.parametrize("name", FORMS)
def test_check_passes_a_deadline_above_the_maximum_only(importing, fixtures, name):
    importing.accept(fixtures / name)
    assert importing.cli("check", importing.campaign, "--deadline", "5ms", *LOOSE).exit_code == 0
    assert importing.cli("check", importing.campaign, "--deadline", "10us", *LOOSE).exit_code == 1


def test_a_histogram_without_its_footer_never_passes(importing, fixtures):
    text = (fixtures / "cyclictest-histogram.txt").read_text()
    importing.accept(importing.write(text.partition("# Total")[0]))
    assert importing.cli("check", importing.campaign, "--deadline", "5ms", *LOOSE).exit_code == 3


@pytest.mark.parametrize(
    "name",
    ["made-xenomai.txt", "made-hwlatdetect.txt", "made-rtla-hwnoise.txt", "ddsperf.txt"],
)
def test_a_summary_that_does_not_count_every_slot_never_passes(importing, fixtures, name):
    importing.accept(fixtures / name)
    assert importing.cli("check", importing.campaign, "--deadline", "1s", *LOOSE).exit_code == 3


def test_losses_that_sockperf_only_counts_are_misses(importing, fixtures):
    importing.accept(fixtures / "sockperf-lossy.csv")
    result = importing.cli(
        "check", importing.campaign, "--deadline", "1s", "--max-miss-rate", "1e-4"
    )
    assert result.exit_code == 1, result.output


def test_compare_finds_a_doubled_latency(importing, tmp_path):
    for name, base in (("before", 100), ("after", 200)):
        files = [
            importing.write("rtt_us\n" + f"{base + repeat}\n" * 1000, f"{name}-{repeat}.csv")
            for repeat in range(5)
        ]
        assert importing.cli("import", *files, "--out", tmp_path / name).exit_code == 0
    assert importing.cli("compare", tmp_path / "before", tmp_path / "after").exit_code == 1
    assert importing.cli("compare", tmp_path / "after", tmp_path / "before").exit_code == 0


def test_the_report_shows_every_form_and_its_caveats(importing, fixtures, tmp_path):
    importing.accept(*(fixtures / name for name in [*FORMS, "sockperf-summary.txt", *SPARSE]))
    result = importing.cli("report", importing.campaign, "--out", tmp_path / "report.html")
    assert result.exit_code == 0, result.output
    page = (tmp_path / "report.html").read_text()
    assert all(name in page for name in FORMS)
    assert "half the round trip" in page
