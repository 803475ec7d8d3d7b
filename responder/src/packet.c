#include "packet.h"

#include <string.h>

#define VERSION 1
#define KIND_NOTICE 1

enum offset {
    AT_VERSION = 4,
    AT_KIND = 5,
    AT_LENGTH = 6,
    AT_NONCE = 8,
    AT_SEQ = 16,
    AT_ORIGIN = 24,
};

static const uint8_t MAGIC[] = {'J', 'T', 'R', 'P'};

void packet_encode(uint8_t *data, const struct packet *packet)
{
    memset(data, 0, PACKET_HEADER_SIZE);
    memcpy(data, MAGIC, sizeof(MAGIC));
    data[AT_VERSION] = VERSION;
    store_le(data + AT_LENGTH, packet->length, 2);
    store_le(data + AT_NONCE, packet->nonce, 8);
    packet_set_seq(data, packet->seq);
    memcpy(data + AT_ORIGIN, packet->origin, PACKET_ORIGIN_SIZE);
    for (size_t i = PACKET_HEADER_SIZE; i < packet->length; i++)
        data[i] = (uint8_t)i;
    if (packet->spike_ns > 0) {
        data[AT_KIND] = KIND_NOTICE;
        store_le(data + PACKET_HEADER_SIZE, (uint64_t)packet->spike_ns, 8);
    }
}

void packet_set_seq(uint8_t *data, int64_t seq)
{
    store_le(data + AT_SEQ, (uint64_t)seq, 8);
}

enum packet_status packet_decode(const uint8_t *data, size_t size, struct packet *packet)
{
    if (memcmp(data, MAGIC, size < sizeof(MAGIC) ? size : sizeof(MAGIC)) != 0)
        return PACKET_FOREIGN;
    if (size < PACKET_HEADER_SIZE)
        return PACKET_PARTIAL;

    uint64_t seq = load_le(data + AT_SEQ, 8);

    packet->length = (size_t)load_le(data + AT_LENGTH, 2);
    if (data[AT_VERSION] != VERSION || packet->length < PACKET_HEADER_SIZE ||
        packet->length > PACKET_MAX_SIZE || seq > INT64_MAX)
        return PACKET_MALFORMED;
    packet->nonce = load_le(data + AT_NONCE, 8);
    packet->seq = (int64_t)seq;
    memcpy(packet->origin, data + AT_ORIGIN, PACKET_ORIGIN_SIZE);
    if (size < packet->length)
        return PACKET_PARTIAL;
    packet->spike_ns = 0;
    if (data[AT_KIND] == KIND_NOTICE && packet->length >= PACKET_NOTICE_SIZE)
        packet->spike_ns = (int64_t)(load_le(data + PACKET_HEADER_SIZE, 8) & INT64_MAX);
    return PACKET_WHOLE;
}

bool packet_echoes(const uint8_t *reply, const uint8_t *request, size_t length)
{
    return memcmp(reply, request, AT_SEQ) == 0 &&
           memcmp(reply + AT_ORIGIN, request + AT_ORIGIN, length - AT_ORIGIN) == 0;
}
