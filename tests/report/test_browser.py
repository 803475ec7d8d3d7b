"""The report in Chromium, on a laptop's screen and on A4."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import jitterlab
from jitterlab.report import page as report_page
from jitterlab.store.measurements import Figures, Histogram, Summary
from support.runs import cli, imported, latencies, measured, skipped

MARKUP = '</td><script>document.title="ran"</script><img src=x> {{ 7*7 }} $a^b^$ 負荷'
A4_WIDTH_PX = 703  # 210 mm less the margins
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not path:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET, timeout=300_000)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Every status, origin and form of data, with markup wherever users can write."""
    raw = tmp_path_factory.mktemp("raw")
    lab = raw / "lab"
    need = {"requested": {"requirement": {"deadline_ns": 10**6, "max_miss_rate": 1e-3}}}
    proof = {"client": {"host": MARKUP, "before": {"kernel": {"release": "6.1.0-rt"}}}}
    measured(lab, "a", latencies(1, 4000), factors={"load": "idle"}, proof=proof, **need)
    measured(
        lab,
        "b",
        latencies(2, 4000) * 15,
        lost=[9],
        factors={"load": MARKUP},
        flags=["throttled", MARKUP],
    )
    measured(lab, "c", [5], factors={"load": "vm" * 60}, origin={"kind": "emulated"})
    measured(lab, "d", [1], lost=[0], factors={"load": "h1"}, status="invalid", reasons=[MARKUP])
    skipped(lab, "e", "no traffic host", factors={"load": "tx"})
    bins = {0: {0: 150_000_000, 7000: 3}}
    imported(
        raw / "old", "bins", Histogram(1000, bins, [Figures(0, max_ns=9 * 10**8, overflows=2)])
    )
    imported(raw / "old", "figures", Summary([Figures(count=5, max_ns=9000)]))
    imported(raw / "old", "negative", np.arange(-500, 500) * 1000)
    cli("report", raw, "--out", raw / "report.html")
    return raw / "report.html"


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(300_000)
    yield page
    page.close()


def overflowing(page):
    return page.evaluate(
        """[document.documentElement, ...document.querySelectorAll(".scroll")]
           .filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText.slice(0, 60))"""
    )


def test_it_opens_with_the_verdict_and_needs_no_other_file(page, report):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(report.as_uri())
    assert page.inner_text("#verdict").startswith("FAIL The deadline of 1ms was not met in 1 of 8")
    assert page.inner_text("#tally") == "1 failed, 6 undecided, 1 passed of 8 cells"
    assert page.locator("#verdict").bounding_box()["y"] < 120
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert errors == []
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 8
    assert overflowing(page) == []


def test_labels_reasons_and_proof_are_shown_as_text(page, report):
    page.goto(report.as_uri())
    assert page.locator("script").count() == 0
    for section in ("#verdicts", "#problems", "#figures", "#cells"):
        assert MARKUP in page.inner_text(section)
    assert "no traffic host" in page.inner_text("#problems")
    assert "kernel 6.1.0-rt" in page.inner_text("#cells")
    for section in ("header", "#verdicts", "#figures", "#cells", "#runs"):
        assert all(m in page.inner_text(section) for m in ("emulated", "imported", "throttled"))


def test_nothing_is_cut_off_in_print(page, report):
    page.goto(report.as_uri())
    assert page.pdf(format="A4").startswith(b"%PDF")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_WIDTH_PX, "height": 1000})
    assert overflowing(page) == []


def test_a_large_campaign_leads_with_its_worst_cell(page, tmp_path, monkeypatch):
    monkeypatch.setattr(report_page, "_MAX_PLOTTED_CELLS", 1)
    for bench in range(16):
        for size in range(3):
            rtt = [10**7 if (bench, size) == (13, 2) else 1000] * 3
            fields = {"factors": {"size": size}, "bench": f"b{bench}", "repeat": 1}
            measured(tmp_path / "class", f"{bench}-{size}", rtt, **fields)
    page.goto(jitterlab.write_report(tmp_path / "class", tmp_path / "report.html").as_uri())
    assert page.inner_text("#verdicts td") == "size=2 bench=b13"
    assert page.inner_text("article h3") == "size=2 bench=b13 fail"
    assert page.locator("#runs tbody tr:visible").count() == 40
    page.click("#runs summary")
    assert page.locator("#runs tbody tr:visible").count() == 48
