/* The summary's figures, in constant memory. Only the percentiles are binned. */
#pragma once

#include "sample.h"

/* Each power of two is cut into 128 bins, so a bin's middle is within 0.4% of its values. */
#define STATS_BIN_BITS 7
#define STATS_BINS ((64 - STATS_BIN_BITS) << STATS_BIN_BITS)

/* Starts zeroed. */
struct stats {
    int64_t slots[OUTCOME_SKIPPED + 1]; /* by outcome */
    int64_t missing_stamps;
    int64_t early_replies;
    int64_t values;
    int64_t min_ns;
    int64_t max_ns;
    double sum_ns;
    int64_t bins[STATS_BINS];
};

void stats_add_value(struct stats *stats, int64_t ns);

/* The nearest-rank percentile, for a percent from 1 to 100. There must be a value. */
int64_t stats_percentile_ns(const struct stats *stats, int percent);
