#include <stdlib.h>
#include <unistd.h>

#include "check.h"
#include "transport/stream.h"

static void encode(uint8_t *data, size_t length, int64_t seq)
{
    packet_encode(data,
                  &(struct packet){.length = length, .nonce = 0x0807060504030201, .seq = seq});
}

TEST(the_wire_format_is_fixed)
{
    static const uint8_t wanted[34] = {'J', 'T', 'R', 'P', 1, 0, 34, 0, 1,         2,
                                       3,   4,   5,   6,   7, 8, 2,  1, [32] = 32, 33};
    uint8_t data[34];
    struct packet packet;

    encode(data, sizeof(data), 258);
    CHECK(memcmp(data, wanted, sizeof(data)) == 0);
    CHECK_EQUAL(packet_decode(data, sizeof(data), &packet), PACKET_WHOLE);
    CHECK_EQUAL(packet.seq, 258);
    CHECK_EQUAL(packet.nonce, 0x0807060504030201);
}

TEST(every_prefix_is_partial_and_is_not_read_beyond)
{
    uint8_t data[64];
    struct packet packet;

    encode(data, sizeof(data), 1);
    for (size_t size = 1; size < sizeof(data); size++) {
        uint8_t *exact = malloc(size);

        memcpy(exact, data, size);
        CHECK_EQUAL(packet_decode(exact, size, &packet), PACKET_PARTIAL);
        free(exact);
    }
}

TEST(impossible_headers_are_refused)
{
    const struct {
        size_t offset;
        uint8_t value;
        enum packet_status status;
    } damages[] = {
        {3, 'X', PACKET_FOREIGN},    {4, 2, PACKET_MALFORMED},     {6, 31, PACKET_MALFORMED},
        {7, 0xff, PACKET_MALFORMED}, {23, 0x80, PACKET_MALFORMED},
    };
    uint8_t data[255];
    struct packet packet;

    for (size_t i = 0; i < LENGTH(damages); i++) {
        encode(data, sizeof(data), 1);
        data[damages[i].offset] = damages[i].value;
        CHECK_EQUAL(packet_decode(data, sizeof(data), &packet), damages[i].status);
    }
}

TEST(an_echo_may_differ_only_in_its_sequence)
{
    uint8_t request[64];
    uint8_t reply[64];

    encode(request, sizeof(request), 1);
    for (size_t i = 0; i < sizeof(reply); i++) {
        memcpy(reply, request, sizeof(reply));
        reply[i] ^= 1;
        CHECK_EQUAL(packet_echoes(reply, request, sizeof(reply)), i >= 16 && i < 24);
    }
}

/* Packets of any size with junk between some of them. Returns the bytes used. */
static size_t fill_with_packets(uint8_t *bytes, size_t room, int64_t *packets)
{
    static const uint8_t letters[] = {'J', 'T', 'R', 'P', 0xff};
    size_t used = 0;

    for (*packets = 0; room - used > 2 * (size_t)PACKET_MAX_SIZE; (*packets)++) {
        size_t length = *packets % 50 ? PACKET_HEADER_SIZE + random_below(2000) : PACKET_MAX_SIZE;

        for (uint32_t junk = *packets % 7 ? 0 : random_below(40); junk > 0; junk--)
            bytes[used++] = letters[random_below(LENGTH(letters))];
        encode(bytes + used, length, *packets);
        used += length;
    }
    return used;
}

TEST(a_stream_is_reassembled_however_it_is_cut)
{
    static uint8_t bytes[1 << 20];
    static struct stream stream;
    int64_t packets;
    int64_t found = 0;
    size_t total = fill_with_packets(bytes, sizeof(bytes), &packets);
    struct message message;
    int fds[2];

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0);
    stream_reset(&stream, &(struct transport){0}, fds[0]);
    for (size_t fed = 0; fed < total;) {
        size_t piece =
            (size_t)min64(1 + random_below(random_below(2) ? 20 : 5000), (int64_t)(total - fed));
        enum receipt receipt;
        struct packet packet;

        CHECK_EQUAL(write(fds[1], bytes + fed, piece), piece);
        fed += piece;
        while ((receipt = stream_next(&stream, &message)) != RECEIPT_NOTHING ||
               (receipt = stream_read(&stream, false, &message)) != RECEIPT_NOTHING) {
            if (receipt == RECEIPT_MALFORMED)
                continue;
            CHECK_EQUAL(packet_decode(message.data, message.size, &packet), PACKET_WHOLE);
            CHECK_EQUAL(packet.seq, found++);
            CHECK_EQUAL(packet.length, message.size);
        }
    }
    CHECK_EQUAL(found, packets);
    close(fds[1]);
    CHECK_EQUAL(stream_read(&stream, false, &message), RECEIPT_CLOSED);
    close(fds[0]);
}
