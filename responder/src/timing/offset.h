/* How far another of this host's clocks is ahead of the samples' clock. */
#pragma once

#include "clock.h"

struct offset {
    clockid_t clock;
    int64_t ahead_ns;
};

void offset_start(struct offset *offset, clockid_t clock);

/* Reads both clocks. The offset changes only when the reading rules out the old one. */
int64_t offset_update(struct offset *offset);
