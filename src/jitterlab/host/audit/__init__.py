"""Reads what bears on latency. Nothing here changes the host, or needs root."""
