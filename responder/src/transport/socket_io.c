/* Sending and receiving on a socket: one plain call, unless stamps or launch times need more. */
#include <netpacket/packet.h>
#include <string.h>

#include "sockets.h"

/* It needs struct timespec from above. */
#include <linux/errqueue.h>

/* The most reports read in a row, so that a flood of ICMP errors cannot stop the schedule. */
#define REPORT_LIMIT 1024

bool socket_find_control(struct msghdr *header, int level, int type, void *data, size_t size)
{
    for (struct cmsghdr *item = CMSG_FIRSTHDR(header); item; item = CMSG_NXTHDR(header, item)) {
        if (item->cmsg_level == level && item->cmsg_type == type &&
            item->cmsg_len >= CMSG_LEN(size)) {
            memcpy(data, CMSG_DATA(item), size);
            return true;
        }
    }
    return false;
}

static struct msghdr header_of(struct iovec *payload, const struct envelope *envelope)
{
    return (struct msghdr){.msg_name = envelope->address,
                           .msg_namelen = envelope->address_size,
                           .msg_iov = payload,
                           .msg_iovlen = 1};
}

static void take_report(struct transport *transport, int fd, struct msghdr *header)
{
    struct sock_extended_err report;

    if (!socket_find_control(header, IPPROTO_IP, IP_RECVERR, &report, sizeof(report)) &&
        !socket_find_control(header, IPPROTO_IPV6, IPV6_RECVERR, &report, sizeof(report)) &&
        !socket_find_control(header, SOL_PACKET, PACKET_TX_TIMESTAMP, &report, sizeof(report)))
        return;
    if (report.ee_origin == SO_EE_ORIGIN_TIMESTAMPING && transport->stamps)
        stamps_report_came(transport->stamps, (struct packet_id){fd, report.ee_data}, header);
    if (report.ee_origin == SO_EE_ORIGIN_TXTIME && transport->launcher)
        transport->missed_launches += launcher_dropped(
            transport->launcher, (int64_t)((uint64_t)report.ee_data << 32 | report.ee_info));
}

void socket_read_reports(struct transport *transport, int fd)
{
    for (int i = 0; i < REPORT_LIMIT; i++) {
        struct control control;
        struct msghdr header = {.msg_control = &control, .msg_controllen = sizeof(control)};

        if (recvmsg(fd, &header, MSG_ERRQUEUE | MSG_DONTWAIT) < 0)
            break;
        take_report(transport, fd, &header);
    }
    if (transport->stamps)
        stamps_resume(transport->stamps);
}

static bool send_with(int fd, struct iovec payload, const struct envelope *envelope, int level,
                      int type, const void *data, size_t size)
{
    struct control control = {0};
    struct msghdr header = header_of(&payload, envelope);

    header.msg_control = &control;
    header.msg_controllen = CMSG_SPACE(size);

    struct cmsghdr *item = (struct cmsghdr *)control.bytes;

    *item = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
    memcpy(CMSG_DATA(item), data, size);
    return sendmsg(fd, &header, SEND_FLAGS) >= 0;
}

static bool send_once(struct transport *transport, struct iovec payload,
                      const struct envelope *envelope)
{
    int fd = transport->fd;

    if (transport->launcher) {
        int64_t tai_ns = launcher_time(transport->launcher);

        if (send_with(fd, payload, envelope, SOL_SOCKET, SCM_TXTIME, &tai_ns, sizeof(tai_ns)))
            return true;
        if (errno == ENOBUFS)
            transport->missed_launches += launcher_refused(transport->launcher, tai_ns);
        return false;
    }
    if (envelope->local_family == AF_INET)
        return send_with(fd, payload, envelope, IPPROTO_IP, IP_PKTINFO, &envelope->local.v4,
                         sizeof(envelope->local.v4));
    if (envelope->local_family == AF_INET6)
        return send_with(fd, payload, envelope, IPPROTO_IPV6, IPV6_PKTINFO, &envelope->local.v6,
                         sizeof(envelope->local.v6));
    return sendto(fd, payload.iov_base, payload.iov_len, SEND_FLAGS, envelope->address,
                  envelope->address_size) >= 0;
}

bool socket_send_datagram(struct transport *transport, const uint8_t *data, size_t size,
                          const struct envelope *envelope)
{
    if (send_once(transport, (struct iovec){(void *)data, size}, envelope)) {
        if (transport->stamps)
            stamps_datagram_sent(transport->stamps);
        return true;
    }

    int cause = errno;

    if (transport->stamps)
        stamps_datagram_failed(transport->stamps);
    transport_read_reports(transport);
    errno = cause;
    return false;
}

static void find_local_address(struct msghdr *header, struct envelope *envelope)
{
    if (envelope->local_family == AF_INET6)
        socket_find_control(header, IPPROTO_IPV6, IPV6_PKTINFO, &envelope->local.v6,
                            sizeof(envelope->local.v6));
    else if (socket_find_control(header, IPPROTO_IP, IP_PKTINFO, &envelope->local.v4,
                                 sizeof(envelope->local.v4)))
        envelope->local.v4.ipi_ifindex = 0; /* routing chooses the reply's interface */
}

ssize_t socket_receive(struct transport *transport, int fd, struct iovec buffer, bool block,
                       struct envelope *envelope)
{
    int flags = block ? 0 : MSG_DONTWAIT;
    socklen_t address_size = envelope->address_size;

    if (!transport->stamps && envelope->local_family == AF_UNSPEC)
        return recvfrom(fd, buffer.iov_base, buffer.iov_len, flags, envelope->address,
                        envelope->address ? &address_size : NULL);

    struct control control;
    struct msghdr header = header_of(&buffer, envelope);

    header.msg_control = &control;
    header.msg_controllen = sizeof(control);

    ssize_t size = recvmsg(fd, &header, flags);

    if (size >= 0 && transport->stamps)
        stamps_packet_came(transport->stamps, &header);
    if (size >= 0 && envelope->local_family != AF_UNSPEC)
        find_local_address(&header, envelope);
    return size;
}
