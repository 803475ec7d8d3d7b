/* What the transports without IP share. */
#pragma once

#include "transport.h"

#define RAW_ETHERTYPE 0x88b5 /* IEEE 802 local experimental */

/* Checks --interface, and reads its MTU and address into the transport. `fd` is any socket. */
bool ethernet_inspect(struct transport *transport, int fd, int *index, struct error *error);

/* Judges the payload of a frame that was sent to this host, and strips its padding. */
enum receipt ethernet_screen(const struct transport *transport, const uint8_t sender[ETH_ALEN],
                             struct message *message);
