/* Packets over one TCP connection: reassembly on the way in, and back-pressure on the way out. */
#pragma once

#include "sockets.h"

struct stream {
    struct transport *transport;
    int fd;
    uint32_t bytes_sent; /* with the backlog */

    uint8_t input[RECEIVE_BUFFER_SIZE];
    size_t start;
    size_t end;

    /* The rest of a packet that the socket took only part of. The bytes are the caller's. */
    const uint8_t *backlog;
    size_t backlog_size;
};

void stream_reset(struct stream *stream, struct transport *transport, int fd);

/* The next packet among the bytes already read. Bytes that begin no packet are skipped. */
enum receipt stream_next(struct stream *stream, struct message *message);

/* Reads once, then as stream_next(). Call it only after that has found nothing. */
enum receipt stream_read(struct stream *stream, bool block, struct message *message);

/* Counts a packet that has been sent, or whose rest is the backlog. */
static inline void stream_note_sent(struct stream *stream, size_t size)
{
    stream->bytes_sent += (uint32_t)size;
    if (stream->transport->stamps)
        stamps_stream_sent(stream->transport->stamps, stream->fd, stream->bytes_sent);
}

/* Sends what the socket takes of the backlog. False when the connection is gone. */
bool stream_flush(struct stream *stream);
