"""``jitterlab tune``: from a requirement to the smallest profile that fresh runs confirm."""
