import runpy

import pytest


@pytest.mark.parametrize(
    ("values", "word", "status"),
    [
        ([0.9] * 5 + [1.0], "met", 0),
        ([0.9] * 5 + [1.1], "UNDECIDED", 3),
        ([0.9] + [1.1] * 5, "UNDECIDED", 3),
        ([1.1] * 6, "MISSED", 1),
        ([0.1] * 5, "UNDECIDED", 3),
    ],
)
def test_only_a_whole_interval_decides(repo, values, word, status):
    targets = runpy.run_path(repo / "bench/_targets.py")
    assert targets["timed"]("ratio", values, 1.0) == word
    assert targets["status"](["met", word]) == status
