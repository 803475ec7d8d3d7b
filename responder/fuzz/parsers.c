/* libFuzzer's entry to all that reads bytes from the network. Each input goes to every parser. */
#include <assert.h>
#include <string.h>

#include "ethercat/devices.h"
#include "ethercat/master.h"
#include "transport/stream.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool same_packet(const struct packet *a, const struct packet *b)
{
    return a->length == b->length && a->nonce == b->nonce && a->seq == b->seq &&
           a->spike_ns == b->spike_ns && memcmp(a->origin, b->origin, sizeof(a->origin)) == 0;
}

static void fuzz_packet(const uint8_t *data, size_t size)
{
    static uint8_t encoded[PACKET_MAX_SIZE];
    struct packet packet;
    struct packet again;

    if (packet_decode(data, size, &packet) != PACKET_WHOLE)
        return;
    assert(packet.length >= PACKET_HEADER_SIZE && packet.length <= size);
    assert(packet.seq >= 0 && packet.spike_ns >= 0);
    assert(packet_echoes(data, data, packet.length));
    assert(packet_decode(data, packet.length - 1, &again) == PACKET_PARTIAL);
    packet_encode(encoded, &packet);
    assert(packet_decode(encoded, packet.length, &again) == PACKET_WHOLE);
    assert(same_packet(&packet, &again));
}

static void fuzz_frame(const uint8_t *data, size_t size)
{
    uint8_t encoded[FRAME_SIZE(ETHERCAT_MAX_DEVICES)];
    struct frame frame;
    struct frame again;
    struct master master;
    struct reactions reactions = {0};
    struct devices devices = {.count = 2};

    if (frame_decode(data, size, &frame) != FRAME_VALID)
        return;
    assert(FRAME_SIZE(frame.devices) <= size);
    assert(frame_decode(encoded, frame_encode(encoded, &frame), &again) == FRAME_VALID);
    assert(again.nonce == frame.nonce && again.cycle == frame.cycle &&
           again.devices == frame.devices && again.working_counter == frame.working_counter);
    assert(memcmp(again.data, frame.data, (size_t)frame.devices * sizeof(*frame.data)) == 0);

    /* As a reply to a loop that has run for a while, and then as a request. */
    master_start(&master, frame.devices, frame.nonce);
    master.request.cycle = INT64_C(1) << 50;
    master.answered = 0;
    master_accept(&master, &frame, &reactions);
    assert(reactions.count == 0 || reactions.min_cycles > 0);
    devices_pass(&devices, &frame);
    frame_encode(encoded, &frame);
}

/* What the stream has yet to read, and the most that one read gives. */
static struct message unread;
static size_t piece;

/* Stands in for the socket, which makes the cuts repeatable and needs no system call. */
ssize_t socket_receive(struct transport *transport, int fd, struct iovec buffer, bool block,
                       struct envelope *envelope)
{
    size_t size = (size_t)min64((int64_t)piece, (int64_t)unread.size);

    (void)transport, (void)fd, (void)block, (void)envelope;
    assert(buffer.iov_len > 0);
    size = size < buffer.iov_len ? size : buffer.iov_len;
    memcpy(buffer.iov_base, unread.data, size);
    unread.data += size;
    unread.size -= size;
    return (ssize_t)size;
}

/* A digest of the packets that the stream yields, and of where each lay. */
static uint64_t read_stream(const uint8_t *data, size_t size, size_t piece_size)
{
    static struct stream stream;
    uint64_t digest = 0;

    unread = (struct message){data, size};
    piece = piece_size;
    stream_reset(&stream, NULL, -1);
    for (;;) {
        struct message message;
        struct packet packet;
        enum receipt receipt = stream_next(&stream, &message);

        if (receipt == RECEIPT_NOTHING)
            receipt = stream_read(&stream, false, &message);
        if (receipt == RECEIPT_CLOSED)
            return digest;
        if (receipt != RECEIPT_MESSAGE)
            continue;

        const uint8_t *end = unread.data - (stream.end - stream.start);

        assert(packet_decode(message.data, message.size, &packet) == PACKET_WHOLE);
        assert(packet.length == message.size);
        assert(memcmp(message.data, end - message.size, message.size) == 0);
        digest = (digest * 31 + (uint64_t)(end - data)) * 31 + message.size;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_packet(data, size);
    fuzz_frame(data, size);
    if (size > 0)
        assert(read_stream(data, size, 1 + data[size - 1]) == read_stream(data, size, size));
    return 0;
}
