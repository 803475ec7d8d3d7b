"""Runs the playbooks for the commands that measure, so that users need not."""
