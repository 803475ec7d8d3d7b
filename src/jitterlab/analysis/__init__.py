"""Statistics and verdicts over stored runs. docs/statistics.md gives the methods."""
