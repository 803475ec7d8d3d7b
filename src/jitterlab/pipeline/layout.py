"""Where the stages read and write, from the top of a lab. ``dvc.yaml`` names the same places."""

from pathlib import Path

PIPELINE, NOTEBOOKS = Path("dvc.yaml"), Path("notebooks")
RAW, RESULTS = Path("data/raw"), Path("data/results")
CAMPAIGNS, STUDIES = RESULTS / "campaigns", RESULTS / "studies"
LISTS = CAMPAIGNS / "lists"
SCRATCH = Path(".dvc/tmp/jitterlab")
"""What only saves time."""

REPORT, METRICS, CELLS = "report.html", "metrics.json", "cells.csv"
TABLES = ("summary.csv", "summary.md", "summary.tex", "verdicts.csv", CELLS)
