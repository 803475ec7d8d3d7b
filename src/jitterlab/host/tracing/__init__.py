"""Kernel accounting and spike capture. Both are host-wide, so the controller needs an opt-in."""
