/* What the transports over sockets share. */
#pragma once

#include <errno.h>

#include "timing/launch.h"
#include "timing/stamps.h"
#include "transport.h"

/* Larger than any packet, so that an oversized datagram cannot pass for a whole one. */
#define RECEIVE_BUFFER_SIZE 65536

#define SEND_FLAGS (MSG_DONTWAIT | MSG_NOSIGNAL)

/* What goes with a payload. All zero on a connected socket. */
struct envelope {
    void *address; /* the other end's */
    socklen_t address_size;

    /* With a family: the address that a request was sent to, and so its reply comes from. */
    int local_family;
    union {
        struct in_pktinfo v4;
        struct in6_pktinfo v6;
    } local;
};

/* After a failed call: whether it merely could not go on just now. */
static inline bool socket_would_wait(void)
{
    return errno == EAGAIN || errno == EINTR;
}

static inline enum receipt datagram_failure(void)
{
    return socket_would_wait() ? RECEIPT_NOTHING : RECEIPT_ERROR;
}

bool socket_set(int fd, int level, int name, int value);

/* Applies --socket-priority, if it was given. */
bool socket_prioritise(int fd, const struct options *options, struct error *error);

/* Applies --busy-poll, if it was given. */
bool socket_busy_poll(int fd, const struct options *options, struct error *error);

/* Opens transport->fd as an IP socket of this type: bound, and for ping connected. */
bool socket_open_ip(struct transport *transport, int type, struct error *error);

/* The same for a transport->fd that is already open. */
bool socket_attach_ip(struct transport *transport, int family, struct error *error);

/* As recv(), and fills in what the envelope asks for. */
ssize_t socket_receive(struct transport *transport, int fd, struct iovec buffer, bool block,
                       struct envelope *envelope);
bool socket_send_datagram(struct transport *transport, const uint8_t *data, size_t size,
                          const struct envelope *envelope);

/* Empties the error queue, where transmit stamps and missed launch times are reported. */
void socket_read_reports(struct transport *transport, int fd);

/* Copies the first `size` bytes of a control message, if there is one of this kind. */
bool socket_find_control(struct msghdr *header, int level, int type, void *data, size_t size);
