#include "window.h"

#include <stdlib.h>

#include "pages.h"

/* How many slots back a duplicate is still told from a stale reply, at least. */
#define HISTORY 4096

int64_t window_span(int64_t period_ns, int64_t timeout_ns)
{
    /* A request leaves within a period of its slot, and both ends of the span round up. */
    return period_ns ? timeout_ns / period_ns + 3 : 1;
}

bool window_open(struct window *window, int64_t period_ns, struct error *error)
{
    window->capacity = max64(window_span(period_ns, window->timeout_ns), HISTORY);
    window->entries = pages_allocate((size_t)window->capacity * sizeof(*window->entries), error);
    return window->entries != NULL;
}

void window_close(struct window *window)
{
    free(window->entries);
}

static struct sample *entry_of(const struct window *window, int64_t seq)
{
    return &window->entries[seq % window->capacity];
}

static bool is_empty(const struct window *window)
{
    return window->oldest_seq == window->next_seq;
}

static void add(struct window *window, struct sample sample)
{
    sample.seq = window->next_seq++;
    *entry_of(window, sample.seq) = sample;
}

void window_add_sent(struct window *window, int64_t scheduled_ns, int64_t sent_ns, int64_t ticket)
{
    window_retire(window, scheduled_ns);
    add(window,
        (struct sample){
            .scheduled_ns = scheduled_ns, .sent_ns = sent_ns, .slots = 1, .ticket = ticket});
}

void window_add_skipped(struct window *window, struct sample skipped, int64_t period_ns)
{
    /* Behind a pending request they queue one by one; whatever remains leaves as one sample. */
    for (; skipped.slots > 0; skipped.slots--, skipped.scheduled_ns += period_ns) {
        window_retire(window, skipped.scheduled_ns);
        if (is_empty(window)) {
            skipped.seq = window->next_seq;
            window->sink(window->context, &skipped);
            window->next_seq += skipped.slots;
            window->oldest_seq = window->next_seq;
            return;
        }
        add(window, sample_skipped(skipped.scheduled_ns, 1));
    }
}

static bool timed_out(const struct window *window, const struct sample *sample, int64_t now_ns)
{
    return now_ns - sample->sent_ns > window->timeout_ns;
}

enum reply_kind window_match(struct window *window, int64_t seq, int64_t received_ns)
{
    if (seq < 0 || seq >= window->next_seq)
        return REPLY_UNASKED;
    if (seq < window->next_seq - window->capacity)
        return REPLY_STALE;

    struct sample *sample = entry_of(window, seq);

    if (sample->seq != seq || sample->sent_ns == 0)
        return REPLY_UNASKED;
    if (sample->received_ns != 0)
        return REPLY_DUPLICATE;
    if (sample->outcome == OUTCOME_LOST || timed_out(window, sample, received_ns))
        return REPLY_STALE;
    sample_complete(sample, received_ns, window->deadline_ns);
    return REPLY_ACCEPTED;
}

const struct sample *window_sample(const struct window *window, int64_t seq)
{
    return entry_of(window, seq);
}

void window_retire(struct window *window, int64_t now_ns)
{
    for (; !is_empty(window); window->oldest_seq++) {
        struct sample *sample = entry_of(window, window->oldest_seq);

        if (sample->outcome == OUTCOME_PENDING) {
            if (!timed_out(window, sample, now_ns))
                return;
            sample->outcome = OUTCOME_LOST;
        }
        window->sink(window->context, sample);
    }
}

int64_t window_expiry_ns(const struct window *window)
{
    if (is_empty(window))
        return NEVER;
    return entry_of(window, window->oldest_seq)->sent_ns + window->timeout_ns + 1;
}
