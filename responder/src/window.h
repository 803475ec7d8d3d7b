/*
 * The slots whose replies may still come. Replies arrive in any order; samples leave in the order
 * of their slots. No clock is read here: the caller says what time it is.
 */
#pragma once

#include "failure.h"
#include "sample.h"

#define WINDOW_MAX_PENDING 4000000

enum reply_kind {
    REPLY_ACCEPTED,
    REPLY_DUPLICATE, /* its slot already has a reply */
    REPLY_STALE,     /* after the timeout, or too old to tell */
    REPLY_UNASKED,   /* no such request was sent */
};

typedef void sample_sink(void *context, const struct sample *sample);

struct window {
    int64_t deadline_ns;
    int64_t timeout_ns;
    sample_sink *sink;
    void *context;

    /* Indexed by seq modulo capacity. Entries stay after they leave, to recognise duplicates. */
    struct sample *entries;
    int64_t capacity;
    int64_t oldest_seq; /* the first that has not left; it is pending unless it equals next_seq */
    int64_t next_seq;
};

/* The most slots that can be in the window, and so leave it at once. */
int64_t window_span(int64_t period_ns, int64_t timeout_ns);

/* The caller has set the first four fields and zeroed the rest. */
bool window_open(struct window *window, int64_t period_ns, struct error *error);
void window_close(struct window *window);

void window_add_sent(struct window *window, int64_t scheduled_ns, int64_t sent_ns, int64_t ticket);
void window_add_skipped(struct window *window, struct sample skipped, int64_t period_ns);
enum reply_kind window_match(struct window *window, int64_t seq, int64_t received_ns);

/* The sample of a reply that window_match() has just accepted. */
const struct sample *window_sample(const struct window *window, int64_t seq);

/* Gives up on the requests that have timed out, and passes on every sample that is final. */
void window_retire(struct window *window, int64_t now_ns);

/* When the oldest pending request will have timed out; NEVER when nothing is pending. */
int64_t window_expiry_ns(const struct window *window);
