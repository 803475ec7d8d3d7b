/* TCP for ping. A peer that stops reading makes sends fail; it never makes them wait. */
#include <poll.h>
#include <string.h>

#include "stream.h"

/* poll() misses an alarm that rang just before it, so it waits no longer than this. */
static const struct timespec BACKLOG_WAIT = {.tv_nsec = 100 * MICROSECOND};

struct tcp_client {
    struct transport base;
    struct stream stream;
    uint8_t unsent[PACKET_MAX_SIZE];
};

static bool client_open(struct transport *transport, struct error *error)
{
    struct tcp_client *client = (struct tcp_client *)transport;

    if (!socket_open_ip(transport, SOCK_STREAM, error))
        return false;
    stream_reset(&client->stream, transport, transport->fd);
    return true;
}

static bool client_send(struct transport *transport, const uint8_t *data, size_t size)
{
    struct tcp_client *client = (struct tcp_client *)transport;
    struct stream *stream = &client->stream;

    if (!stream_flush(stream))
        return false;
    if (stream->backlog_size > 0) {
        errno = EAGAIN;
        return false;
    }

    ssize_t sent = send(stream->fd, data, size, SEND_FLAGS);

    if (sent < 0)
        return false;
    stream_note_sent(stream, size);
    stream->backlog = client->unsent;
    stream->backlog_size = size - (size_t)sent;
    memcpy(client->unsent, data + sent, stream->backlog_size);
    return true;
}

static enum receipt client_receive(struct transport *transport, bool block, struct message *message)
{
    struct stream *stream = &((struct tcp_client *)transport)->stream;
    enum receipt receipt = stream_next(stream, message);

    if (receipt != RECEIPT_NOTHING)
        return receipt;
    if (!stream_flush(stream))
        return RECEIPT_CLOSED;
    if (block && stream->backlog_size > 0) {
        ppoll(&(struct pollfd){.fd = stream->fd, .events = POLLIN | POLLOUT}, 1, &BACKLOG_WAIT,
              NULL);
        block = false;
    }
    return stream_read(stream, block, message);
}

const struct transport_ops TCP_CLIENT = {
    .size = sizeof(struct tcp_client),
    .open = client_open,
    .send = client_send,
    .receive = client_receive,
};
