/* SO_TIMESTAMPING: when the kernel or the NIC saw each packet leave and arrive. */
#pragma once

#include "ledger.h"
#include "nic.h"
#include "offset.h"
#include "options.h"

/* Room for a timestamp beside any other control message that our sockets are sent. */
struct control {
    _Alignas(struct cmsghdr) uint8_t bytes[256];
};

struct stamps {
    struct ledger ledger;
    struct offset offset;
    struct nic nic;
    bool hardware;
    int fd;

    struct packet_id last_sent;
    int64_t last_arrival_ns; /* on the stamps' clock */

    /* Datagrams are numbered by the kernel, and counted here alike. */
    uint32_t next_number;
    bool in_flight;    /* the last numbered one has not shown its stamp */
    int64_t paused_ns; /* since when the count is in doubt, or 0 */
};

/* For the transport's socket, once that is connected or listening. NULL on failure. */
struct stamps *stamps_open(int fd, const struct options *options, struct error *error);
void stamps_close(struct stamps *stamps);

/* For a connection that the socket has accepted. */
bool stamps_adopt(const struct stamps *stamps, int fd);

/* Every send must be told of, whether or not it is a sample's. */
void stamps_datagram_sent(struct stamps *stamps);
void stamps_datagram_failed(struct stamps *stamps);
void stamps_stream_sent(struct stamps *stamps, int fd, uint32_t bytes_so_far);

/* Takes the stamp of what recvmsg() gave: a packet, or a report from the error queue. */
void stamps_packet_came(struct stamps *stamps, struct msghdr *header);
void stamps_report_came(struct stamps *stamps, struct packet_id id, struct msghdr *header);

/* Call it once the error queue is empty. */
void stamps_resume(struct stamps *stamps);

/* A ticket for the packet sent last. */
int64_t stamps_ticket(struct stamps *stamps);

/* Gives that ticket's sample the stamp of the packet that came last. */
void stamps_pair(struct stamps *stamps, int64_t ticket);
