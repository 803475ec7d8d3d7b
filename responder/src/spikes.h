/*
 * Tells a tracer when a slot was delayed, one JSON line a spike on --spike-fd. Only the client can
 * see a spike, so it sends the responder a notice, and the responder writes a line of its own.
 */
#pragma once

#include "sample.h"
#include "transport/transport.h"

/* Starts zeroed, which is also how it stays without --spike-fd. */
struct spikes {
    const struct options *options;
    int64_t last_end_ns;
    int64_t last_delay_ns;
    uint8_t *notice;                  /* the client only */
    struct spike_exchange *exchanges; /* respond only: the latest requests, by sequence number */
};

bool spikes_open(struct spikes *spikes, const struct options *options, struct error *error);
void spikes_close(struct spikes *spikes);

/*
 * Looks at slot `seq`, which was answered or given up at `end_ns`. The notice takes its nonce and
 * origin from `request`; without a `transport`, nobody else is told.
 */
void spikes_check(struct spikes *spikes, int64_t seq, const struct sample *sample, int64_t end_ns,
                  struct transport *transport, const uint8_t *request);

/* The responder's side. The first two bracket the reply to request `seq`. */
void spikes_request_came(struct spikes *spikes, int64_t seq);
void spikes_reply_went(struct spikes *spikes, int64_t seq);
void spikes_notice_came(struct spikes *spikes, const struct packet *notice);
