/* Ethernet frames with no IP. The socket is bound to one EtherType, so it sees no outgoing frame.
 */
#include <netpacket/packet.h>
#include <string.h>

#include "ethernet.h"
#include "sockets.h"

#define ETHERCAT_ETHERTYPE 0x88a4

struct raw {
    struct transport base;
    struct sockaddr_ll destination;
    uint8_t buffer[RECEIVE_BUFFER_SIZE];
};

static bool raw_open(struct transport *transport, struct error *error)
{
    struct raw *raw = (struct raw *)transport;
    const struct options *options = transport->options;
    uint16_t type = options->transport == TRANSPORT_ETHERCAT ? ETHERCAT_ETHERTYPE : RAW_ETHERTYPE;

    /* Protocol 0 receives nothing until it is bound, so no other interface's frame slips in. */
    transport->fd = socket(AF_PACKET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (transport->fd < 0)
        return FAIL(error, "--transport %s: %s. Run as root, or grant CAP_NET_RAW",
                    TRANSPORT_NAMES[options->transport], strerror(errno));
    raw->destination = (struct sockaddr_ll){
        .sll_family = AF_PACKET, .sll_protocol = htons(type), .sll_halen = ETH_ALEN};
    memcpy(raw->destination.sll_addr, options->peer_mac, ETH_ALEN);
    if (!ethernet_inspect(transport, transport->fd, &raw->destination.sll_ifindex, error) ||
        !socket_prioritise(transport->fd, options, error))
        return false;
    if (bind(transport->fd, (struct sockaddr *)&raw->destination, sizeof(raw->destination)) != 0)
        return FAIL(error, "cannot bind to %s: %s", options->interface, strerror(errno));
    return true;
}

static bool raw_send(struct transport *transport, const uint8_t *data, size_t size)
{
    struct raw *raw = (struct raw *)transport;
    struct envelope envelope = {.address = &raw->destination,
                                .address_size = sizeof(raw->destination)};

    return socket_send_datagram(transport, data, size, &envelope);
}

static enum receipt raw_receive(struct transport *transport, bool block, struct message *message)
{
    struct raw *raw = (struct raw *)transport;
    struct sockaddr_ll sender = {0};
    struct envelope envelope = {.address = &sender, .address_size = sizeof(sender)};
    struct iovec buffer = {raw->buffer, sizeof(raw->buffer)};
    ssize_t size = socket_receive(transport, transport->fd, buffer, block, &envelope);

    if (size < 0)
        return datagram_failure();
    if (sender.sll_pkttype != PACKET_HOST)
        return RECEIPT_FOREIGN;
    if (transport->options->mode == MODE_RESPOND)
        memcpy(raw->destination.sll_addr, sender.sll_addr, ETH_ALEN);
    *message = (struct message){raw->buffer, (size_t)size};
    return ethernet_screen(transport, sender.sll_addr, message);
}

const struct transport_ops RAW_ETHERNET = {
    .size = sizeof(struct raw),
    .open = raw_open,
    .send = raw_send,
    .receive = raw_receive,
};
