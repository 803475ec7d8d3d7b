/*
 * Pairs timestamps with samples. A transmit stamp comes by itself, perhaps after the reply, so a
 * finished sample waits here for it. Samples leave in the order they came. No clock is read here.
 */
#pragma once

#include "failure.h"
#include "sample.h"

/* A sample waits for its stamp at most this long after sending, and behind at most this many. */
#define LEDGER_PATIENCE_NS SECOND
#define LEDGER_MAX_WAITING 1024

/* What the kernel calls a packet in its transmit stamp. Without an fd, no stamp will come. */
struct packet_id {
    int fd;
    uint32_t number;
};

/* A time on the clock that stamps packets, or 0, and how far that is ahead of the samples' clock.
 */
struct stamp {
    int64_t ns;
    int64_t ahead_ns;
};

struct ledger {
    struct ledger_entry *entries; /* by ticket, modulo capacity */
    int64_t capacity;
    int64_t last_ticket;

    struct sample waiting[LEDGER_MAX_WAITING];
    size_t first_waiting;
    size_t waiting_count;
};

/* Starts zeroed. `span` is the most tickets whose samples can be unfinished at once. */
bool ledger_open(struct ledger *ledger, int64_t span, struct error *error);
void ledger_close(struct ledger *ledger);

/* Enters a packet that was sent, and returns the ticket for its sample. */
int64_t ledger_enter(struct ledger *ledger, struct packet_id id);

/* Only a packet's first stamp counts: a bridge or a retransmission adds more. */
void ledger_set_transmitted(struct ledger *ledger, struct packet_id id, struct stamp stamp);
void ledger_set_received(struct ledger *ledger, int64_t ticket, struct stamp stamp);

/* After each push, pop until there is nothing. */
void ledger_push(struct ledger *ledger, const struct sample *sample);

/* Gives the oldest sample with its stamps, unless it should wait on. NEVER ends all waiting. */
bool ledger_pop(struct ledger *ledger, int64_t now_ns, struct sample *sample);
