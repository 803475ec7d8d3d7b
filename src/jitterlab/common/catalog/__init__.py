"""What the lab knows by name. Each fact stands here once, and the rest is derived from it."""
