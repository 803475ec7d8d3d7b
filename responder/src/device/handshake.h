/*
 * Turns a signal, which carries no sequence number, into the packets that ping and respond expect.
 *
 * Only one request is ever out, so whatever answers is that request's reply. One that has timed out
 * is withdrawn, and the next waits until the late reply has come or another timeout has passed.
 */
#pragma once

#include "transport/transport.h"

struct handshake;

/* What one look at the device showed. */
struct sighting {
    int64_t events; /* edges or interrupts since the last look */
    bool is_signal; /* whether they leave the device as the other end's signal does */
};

/* Those that return false have set errno. */
struct signal_ops {
    /* Blocks as a transport's receive does. False when the device is gone. */
    bool (*look)(struct handshake *link, bool block, struct sighting *seen);
    bool (*ask)(struct handshake *link);
    bool (*reply)(struct handshake *link);

    /* Optional, for ping: whether nothing is left standing that could pass for a reply. */
    bool (*is_at_rest)(struct handshake *link);
    /* Optional, for ping: takes back a request that has timed out. */
    bool (*withdraw)(struct handshake *link);
    /* Whether ping's exchange too ends with reply(), as it does with a card. */
    bool ping_replies;
};

enum turn {
    TURN_OURS,
    TURN_ASKED,
    TURN_WITHDRAWN,
};

/* The start of every device's transport. Zeroed, but for `base` and `signals`. */
struct handshake {
    struct transport base;
    const struct signal_ops *signals;
    enum turn turn;
    int64_t turn_began_ns;
    int64_t next_look_ns;
    int64_t requests; /* respond numbers them itself */
    size_t size;
    uint8_t packet[PACKET_MAX_SIZE];
};

bool handshake_send(struct transport *transport, const uint8_t *data, size_t size);
enum receipt handshake_receive(struct transport *transport, bool block, struct message *message);

static inline bool handshake_polls(const struct handshake *link)
{
    return link->base.options->poll_ns != UNSET;
}

/* Reads from `base.fd`: the number of bytes, 0 if there are none yet, or -1 if the device is gone.
 */
ssize_t handshake_read(const struct handshake *link, bool block, void *buffer, size_t size);
