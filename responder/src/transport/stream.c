#include "stream.h"

#include <string.h>

void stream_reset(struct stream *stream, struct transport *transport, int fd)
{
    stream->transport = transport;
    stream->fd = fd;
    stream->bytes_sent = 0;
    stream->start = 0;
    stream->end = 0;
    stream->backlog_size = 0;
}

static enum packet_status look(const struct stream *stream, struct packet *packet)
{
    return packet_decode(stream->input + stream->start, stream->end - stream->start, packet);
}

static bool begins_packet(enum packet_status status)
{
    return status == PACKET_WHOLE || status == PACKET_PARTIAL;
}

enum receipt stream_next(struct stream *stream, struct message *message)
{
    struct packet packet;
    enum packet_status status = look(stream, &packet);

    if (status == PACKET_PARTIAL)
        return RECEIPT_NOTHING;
    if (status == PACKET_WHOLE) {
        *message = (struct message){stream->input + stream->start, packet.length};
        stream->start += packet.length;
        return RECEIPT_MESSAGE;
    }
    /* This ends at the latest with no bytes left, which count as the start of a packet. */
    while (!begins_packet(look(stream, &packet)))
        stream->start++;
    return RECEIPT_MALFORMED;
}

enum receipt stream_read(struct stream *stream, bool block, struct message *message)
{
    if (stream->start > 0) {
        stream->end -= stream->start;
        memmove(stream->input, stream->input + stream->start, stream->end);
        stream->start = 0;
    }

    struct iovec room = {stream->input + stream->end, sizeof(stream->input) - stream->end};
    ssize_t size =
        socket_receive(stream->transport, stream->fd, room, block, &(struct envelope){0});

    if (size < 0)
        return socket_would_wait() ? RECEIPT_NOTHING : RECEIPT_CLOSED;
    if (size == 0) {
        errno = 0;
        return RECEIPT_CLOSED;
    }
    stream->end += (size_t)size;
    return stream_next(stream, message);
}

bool stream_flush(struct stream *stream)
{
    if (stream->backlog_size == 0)
        return true;

    ssize_t sent = send(stream->fd, stream->backlog, stream->backlog_size, SEND_FLAGS);

    if (sent < 0)
        return socket_would_wait();
    stream->backlog += sent;
    stream->backlog_size -= (size_t)sent;
    return true;
}
