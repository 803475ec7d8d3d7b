/* One interface to every kind of link, for both ends. */
#pragma once

#include "options.h"
#include "packet.h"

enum receipt {
    RECEIPT_MESSAGE,
    RECEIPT_NOTHING,   /* nothing whole yet, or a signal ended the wait */
    RECEIPT_FOREIGN,   /* dropped: from or for someone else */
    RECEIPT_MALFORMED, /* dropped: bytes in a stream that are no packet */
    RECEIPT_ERROR,     /* the network reported errno, as by ICMP; the link stays usable */
    RECEIPT_CLOSED,    /* the link is gone for good; errno says why, or is 0 */
};

/* Valid until the next receive. Its content is not yet checked. */
struct message {
    const uint8_t *data;
    size_t size;
};

struct transport;

struct transport_ops {
    size_t size; /* of the struct that begins with struct transport */
    bool (*open)(struct transport *transport, struct error *error);

    /*
     * Never waits. A responder's message goes to whoever sent the last one received. False, with
     * errno, when none of it will be sent.
     */
    bool (*send)(struct transport *transport, const uint8_t *data, size_t size);

    /* If it blocks, it must return once a signal arrives or `fd` is made non-blocking. */
    enum receipt (*receive)(struct transport *transport, bool block, struct message *message);

    /* Optional: releases whatever there is besides `fd`. */
    void (*close)(struct transport *transport);
};

struct transport {
    const struct transport_ops *ops;
    const struct options *options;
    int fd;
    int64_t port; /* the local one, or UNSET */
    int64_t mtu;  /* or UNSET */
    uint8_t origin[PACKET_ORIGIN_SIZE];

    struct stamps *stamps;     /* NULL without --timestamps */
    struct launcher *launcher; /* NULL without --txtime */
    int64_t missed_launches;
    int64_t merged; /* edges or interrupts that were read together with a later one */
};

extern const struct transport_ops UDP_CLIENT, UDP_SERVER, TCP_CLIENT, TCP_SERVER, RAW_ETHERNET;
extern const struct transport_ops ICMP_CLIENT;
extern const struct transport_ops XDP_ETHERNET; /* only if WITH_XDP */

/* The link that the options ask for, connected or listening; NULL on failure. */
struct transport *transport_open(const struct options *options, struct error *error);
void transport_close(struct transport *transport);

/* Takes in the transmit stamps and missed launch times that have been reported, if any can be. */
void transport_read_reports(struct transport *transport);

/* An integer at SOL_SOCKET, as the kernel reports it. UNSET without one, or without a transport. */
int64_t transport_socket_option(const struct transport *transport, int name);
