#pragma once

/* The length of "/dev/xdma0" in "/dev/xdma0_events_3"; -1 if `path` names no event file. */
int xdma_stem_length(const char *path);
