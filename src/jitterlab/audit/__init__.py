"""Turns what was read on a host into ranked findings, and those into an experiment."""
