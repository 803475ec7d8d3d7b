#pragma once

#include "common.h"

/* The values, other than pending, are those of the sample file. */
enum outcome {
    OUTCOME_PENDING = 0,
    OUTCOME_OK = 1,
    OUTCOME_LATE = 2,
    OUTCOME_LOST = 3,
    OUTCOME_SKIPPED = 4,
};

/* What became of one slot, or in respond of one request. A time that never came is 0. */
struct sample {
    int64_t scheduled_ns;
    int64_t sent_ns;
    int64_t received_ns;
    /* 1, or for a stall that many skipped slots a period apart: no stall can overflow a buffer. */
    int64_t slots;
    enum outcome outcome;

    /* Recorded only with --timestamps, and in respond. */
    int64_t seq; /* as in the packet */
    int64_t nonce;
    int64_t tx_stamp_ns;
    int64_t rx_stamp_ns;

    int64_t ticket; /* under which its stamps are kept until it is recorded, or 0 */
};

/* How much of a sample is recorded. */
#define SAMPLE_PLAIN_BYTES offsetof(struct sample, seq)
#define SAMPLE_FULL_BYTES offsetof(struct sample, ticket)

static inline struct sample sample_skipped(int64_t scheduled_ns, int64_t slots)
{
    return (struct sample){
        .scheduled_ns = scheduled_ns, .slots = slots, .outcome = OUTCOME_SKIPPED};
}

static inline void sample_complete(struct sample *sample, int64_t received_ns, int64_t deadline_ns)
{
    sample->received_ns = received_ns;
    sample->outcome = received_ns - sample->scheduled_ns > deadline_ns ? OUTCOME_LATE : OUTCOME_OK;
}
