"""Small files in the shapes that people paste and save, against `cases/expected.json`.

`refuse` alone demands a refusal. Beside figures, either the figures or the refusal will do.
"""

import json
import re
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())
# What a refusal must say to name each cause.
CAUSES = {
    "two runs": "two runs",
    "a histogram, not samples": "histogram",
    "percentiles, not samples": "percentile",
    "unsupported tool, not a damaged file": "Windows ping, an unsupported tool",
    "not English; reading it right is as good": "English",
    "rows are one-second aggregates": "aggregate",
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_case_gives_its_figures_or_names_its_cause(importing, name):
    case = EXPECTED[name]
    # A name that tells nothing, since the message quotes it.
    file = importing.write((CASES / case.get("file", name)).read_bytes())
    figures = {key: case[key] for key in ("count", "min_us", "max_us", "lost") if key in case}

    result = importing.cli("import", file, *case.get("flags", []), "--out", importing.campaign)

    if figures and (result.exit_code == 0 or "refuse" not in case):
        assert result.exit_code == 0, result.output
        (summary,) = importing.summaries()
        assert {key: summary[key] for key in figures} == pytest.approx(figures)
    else:
        message = result.output.replace(str(file), "")
        assert result.exit_code == 2, message
        assert CAUSES[case["refuse"]] in message
        assert not re.search("truncated|damaged", message)
