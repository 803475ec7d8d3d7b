"""``jitterlab export``: a profile as files, for machines that will never have jitterlab."""
