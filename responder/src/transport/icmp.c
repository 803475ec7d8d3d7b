/*
 * ICMP echo, for a device that runs no responder. Replies are matched by our own payload, so the
 * 16 bits of ICMP's sequence number limit nothing.
 */
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "sockets.h"

/* From linux/icmp.h, which cannot be included beside netinet/ip_icmp.h. */
#define ICMP_FILTER 1

#define GREETINGS 3
#define GREETING_WAIT_MS 1000

struct echo_header {
    uint8_t type;
    uint8_t code;
    uint16_t checksum;
    uint16_t identifier;
    uint16_t sequence;
};

struct icmp_link {
    struct transport base;
    bool v4;
    bool raw; /* On a datagram socket the kernel owns the identifier and the checksum. */
    bool answered;
    uint16_t identifier;
    uint16_t sequence;
    uint8_t buffer[RECEIVE_BUFFER_SIZE];
};

static uint64_t word_sum(const void *data, size_t size)
{
    const uint8_t *bytes = data;
    uint64_t sum = 0;
    uint32_t word = 0;

    for (; size >= sizeof(word); bytes += sizeof(word), size -= sizeof(word)) {
        memcpy(&word, bytes, sizeof(word));
        sum += word;
    }
    word = 0;
    memcpy(&word, bytes, size);
    return sum + word;
}

static uint16_t checksum(const struct echo_header *header, const uint8_t *data, size_t size)
{
    uint64_t sum = word_sum(header, sizeof(*header)) + word_sum(data, size);

    while (sum > UINT16_MAX)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    return (uint16_t)~sum;
}

static bool icmp_send(struct transport *transport, const uint8_t *data, size_t size)
{
    struct icmp_link *link = (struct icmp_link *)transport;
    struct echo_header header = {.type = link->v4 ? ICMP_ECHO : ICMP6_ECHO_REQUEST,
                                 .identifier = link->identifier,
                                 .sequence = htons(link->sequence++)};
    struct iovec parts[] = {{&header, sizeof(header)}, {(void *)data, size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    /* While the neighbour is confirmed, the kernel does not ask for its address again. */
    int flags = SEND_FLAGS | (link->answered ? MSG_CONFIRM : 0);

    link->answered = false;
    if (link->raw && link->v4)
        header.checksum = checksum(&header, data, size);
    if (sendmsg(transport->fd, &message, flags) >= 0)
        return true;
    /* An error about an earlier request fails one send, which says nothing of this one. */
    return !socket_would_wait() && errno != ENOBUFS && sendmsg(transport->fd, &message, flags) >= 0;
}

static enum receipt icmp_receive(struct transport *transport, bool block, struct message *message)
{
    struct icmp_link *link = (struct icmp_link *)transport;
    struct echo_header header;
    ssize_t size =
        recv(transport->fd, link->buffer, sizeof(link->buffer), block ? 0 : MSG_DONTWAIT);

    if (size < 0)
        return datagram_failure();

    size_t ip_header_size = link->raw && link->v4 ? (size_t)(link->buffer[0] & 0xf) * 4 : 0;
    size_t start = ip_header_size + sizeof(header);

    if ((size_t)size < start)
        return RECEIPT_FOREIGN;
    memcpy(&header, link->buffer + ip_header_size, sizeof(header));
    if (header.type != (link->v4 ? ICMP_ECHOREPLY : ICMP6_ECHO_REPLY) ||
        (link->raw && header.identifier != link->identifier))
        return RECEIPT_FOREIGN;
    link->answered = true;
    *message = (struct message){link->buffer + start, (size_t)size - start};
    return RECEIPT_MESSAGE;
}

static bool hear_only_replies(const struct icmp_link *link)
{
    uint32_t blocked_v4 = ~(1U << ICMP_ECHOREPLY);
    struct icmp6_filter v6;

    if (link->v4)
        return setsockopt(link->base.fd, SOL_RAW, ICMP_FILTER, &blocked_v4, sizeof(blocked_v4)) ==
               0;
    ICMP6_FILTER_SETBLOCKALL(&v6);
    ICMP6_FILTER_SETPASS(ICMP6_ECHO_REPLY, &v6);
    return setsockopt(link->base.fd, IPPROTO_ICMPV6, ICMP6_FILTER, &v6, sizeof(v6)) == 0;
}

/* Has the peer's address resolved before the first slot. Silence is for the run to count. */
static void greet(struct icmp_link *link)
{
    static const uint8_t GREETING[] = "jitterprobe";
    struct pollfd reply = {.fd = link->base.fd, .events = POLLIN};
    struct message message;

    for (int i = 0; i < GREETINGS && !link->answered; i++) {
        int64_t end_ns = clock_now_ns() + GREETING_WAIT_MS * MILLISECOND;

        if (!icmp_send(&link->base, GREETING, sizeof(GREETING)))
            return;
        while (!link->answered && clock_now_ns() < end_ns && poll(&reply, 1, GREETING_WAIT_MS) > 0)
            icmp_receive(&link->base, false, &message);
    }
}

static bool icmp_open(struct transport *transport, struct error *error)
{
    struct icmp_link *link = (struct icmp_link *)transport;
    int family = transport->options->peer_address.any.sa_family;
    int protocol = family == AF_INET ? IPPROTO_ICMP : IPPROTO_ICMPV6;

    /* Raw comes first, because IPv6's datagram socket ignores MSG_CONFIRM. */
    transport->fd = socket(family, SOCK_RAW | SOCK_CLOEXEC, protocol);
    link->v4 = family == AF_INET;
    link->raw = transport->fd >= 0;
    link->identifier = htons((uint16_t)getpid());
    if (!link->raw)
        transport->fd = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, protocol);
    if (transport->fd < 0 || (link->raw && !hear_only_replies(link)))
        return FAIL(error,
                    "cannot open an ICMP socket: %s. Run as root, grant CAP_NET_RAW, or have "
                    "your group in net.ipv4.ping_group_range",
                    strerror(errno));
    if (!socket_attach_ip(transport, family, error))
        return false;
    transport->port = UNSET;
    greet(link);
    return true;
}

const struct transport_ops ICMP_CLIENT = {
    .size = sizeof(struct icmp_link),
    .open = icmp_open,
    .send = icmp_send,
    .receive = icmp_receive,
};
