/*
 * The request, which is echoed unchanged. Pure functions. Numbers are little-endian.
 *
 *   0 magic "JTRP"   4 version   5 kind   6 length (2)   8 nonce (8)   16 sequence (8)
 *  24 origin (6)    30 zero (2)          32 filler, up to the length
 *
 * Kind 1 is no request but the notice of a spike, with the delay (8) at the start of the filler.
 */
#pragma once

#include "common.h"

#define PACKET_HEADER_SIZE 32
#define PACKET_MAX_SIZE 65507 /* the largest UDP payload over IPv4 */
#define PACKET_ORIGIN_SIZE 6
#define PACKET_NOTICE_SIZE 40 /* at least */

struct packet {
    size_t length;
    uint64_t nonce;
    int64_t seq;
    /* The requester's MAC address on raw Ethernet, where no port tells a request from its echo. */
    uint8_t origin[PACKET_ORIGIN_SIZE];
    int64_t spike_ns; /* above 0 only in a notice */
};

enum packet_status {
    PACKET_WHOLE,     /* a packet, perhaps with more bytes behind it */
    PACKET_PARTIAL,   /* the start of one */
    PACKET_FOREIGN,   /* another protocol */
    PACKET_MALFORMED, /* our magic with an impossible header */
};

/* Writes packet->length bytes. */
void packet_encode(uint8_t *data, const struct packet *packet);
void packet_set_seq(uint8_t *data, int64_t seq);

/* `packet` is meaningful only for PACKET_WHOLE. */
enum packet_status packet_decode(const uint8_t *data, size_t size, struct packet *packet);

/* Whether `reply` equals `request` in everything but the sequence number. */
bool packet_echoes(const uint8_t *reply, const uint8_t *request, size_t length);
