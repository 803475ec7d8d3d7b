/* UDP. The client's socket is connected, so the kernel drops what others send to it. */
#include <string.h>

#include "sockets.h"

struct udp {
    struct transport base;
    uint8_t buffer[RECEIVE_BUFFER_SIZE];
    union address sender; /* of the server's last request */
    struct envelope envelope;
};

static bool client_open(struct transport *transport, struct error *error)
{
    return socket_open_ip(transport, SOCK_DGRAM, error);
}

static bool udp_send(struct transport *transport, const uint8_t *data, size_t size)
{
    return socket_send_datagram(transport, data, size, &((struct udp *)transport)->envelope);
}

static bool client_send(struct transport *transport, const uint8_t *data, size_t size)
{
    if (udp_send(transport, data, size))
        return true;
    /* An ICMP error about an earlier request fails one send, which says nothing of this one. */
    return !socket_would_wait() && errno != ENOBUFS && udp_send(transport, data, size);
}

static enum receipt udp_receive(struct transport *transport, bool block, struct message *message)
{
    struct udp *udp = (struct udp *)transport;
    struct iovec buffer = {udp->buffer, sizeof(udp->buffer)};
    ssize_t size = socket_receive(transport, transport->fd, buffer, block, &udp->envelope);

    if (size < 0)
        return datagram_failure();
    *message = (struct message){udp->buffer, (size_t)size};
    return RECEIPT_MESSAGE;
}

static bool server_open(struct transport *transport, struct error *error)
{
    struct udp *udp = (struct udp *)transport;
    const union address *local = &transport->options->bind_address;
    bool v4 = local->any.sa_family == AF_INET;

    udp->envelope = (struct envelope){.address = &udp->sender, .address_size = address_size(local)};
    if (!socket_open_ip(transport, SOCK_DGRAM, error))
        return false;
    if (!address_is_wildcard(local))
        return true;
    /* On a host with several addresses, a reply must come from the one that was asked. */
    udp->envelope.local_family = local->any.sa_family;
    return socket_set(transport->fd, v4 ? IPPROTO_IP : IPPROTO_IPV6,
                      v4 ? IP_PKTINFO : IPV6_RECVPKTINFO, 1) ||
           FAIL(error, "cannot learn where requests are sent to: %s", strerror(errno));
}

static enum receipt server_receive(struct transport *transport, bool block, struct message *message)
{
    enum receipt receipt = udp_receive(transport, block, message);

    if (receipt == RECEIPT_MESSAGE &&
        !address_admits(&transport->options->peer_address, &((struct udp *)transport)->sender))
        return RECEIPT_FOREIGN;
    return receipt;
}

const struct transport_ops UDP_CLIENT = {
    .size = sizeof(struct udp),
    .open = client_open,
    .send = client_send,
    .receive = udp_receive,
};

const struct transport_ops UDP_SERVER = {
    .size = sizeof(struct udp),
    .open = server_open,
    .send = udp_send,
    .receive = server_receive,
};
