/* Ethernet frames with no IP. The socket is bound to one EtherType, so it sees no outgoing frame.
 */
#include <net/if.h>
#include <net/if_arp.h>
#include <netpacket/packet.h>
#include <string.h>
#include <sys/ioctl.h>

#include "sockets.h"

#define RAW_ETHERTYPE 0x88b5 /* IEEE 802 local experimental */
#define ETHERCAT_ETHERTYPE 0x88a4

struct raw {
    struct transport base;
    struct sockaddr_ll destination;
    uint8_t buffer[RECEIVE_BUFFER_SIZE];
};

static bool ask(int fd, uint16_t request, const char *name, struct ifreq *answer,
                struct error *error)
{
    snprintf(answer->ifr_name, sizeof(answer->ifr_name), "%s", name);
    return ioctl(fd, request, answer) == 0 ||
           FAIL(error, "--interface %s: %s. `ip link` lists them", name, strerror(errno));
}

static bool inspect_interface(struct raw *raw, struct error *error)
{
    struct transport *transport = &raw->base;
    const struct options *options = transport->options;
    const char *name = options->interface;
    struct ifreq index = {0};
    struct ifreq hardware = {0};
    struct ifreq flags = {0};
    struct ifreq mtu = {0};

    if (!ask(transport->fd, SIOCGIFINDEX, name, &index, error) ||
        !ask(transport->fd, SIOCGIFHWADDR, name, &hardware, error) ||
        !ask(transport->fd, SIOCGIFFLAGS, name, &flags, error) ||
        !ask(transport->fd, SIOCGIFMTU, name, &mtu, error))
        return false;
    /* On the loopback device a request would come back by itself and pass for its reply. */
    if (hardware.ifr_hwaddr.sa_family != ARPHRD_ETHER)
        return FAIL(error, "--interface %s is not Ethernet. On one host, use a veth pair", name);
    if (!(flags.ifr_flags & IFF_UP))
        return FAIL(error, "--interface %s is down. Run `ip link set %s up`", name, name);
    if (options->mode == MODE_PING && options->size > mtu.ifr_mtu)
        return FAIL(error, "--size %d exceeds the MTU of %s, %d. Lower the size or raise the MTU",
                    (int)options->size, name, mtu.ifr_mtu);
    if (options->mode == MODE_CYCLE && options->size > mtu.ifr_mtu)
        return FAIL(error, "--devices %d needs an MTU of %d, and %s has %d. Raise the MTU",
                    (int)options->devices, (int)options->size, name, mtu.ifr_mtu);
    raw->destination.sll_ifindex = index.ifr_ifindex;
    transport->mtu = mtu.ifr_mtu;
    memcpy(transport->origin, hardware.ifr_hwaddr.sa_data, ETH_ALEN);
    return true;
}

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
    if (!inspect_interface(raw, error) || !socket_prioritise(transport->fd, options, error))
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
    const struct options *options = transport->options;
    struct sockaddr_ll sender = {0};
    struct envelope envelope = {.address = &sender, .address_size = sizeof(sender)};
    struct iovec buffer = {raw->buffer, sizeof(raw->buffer)};
    struct packet packet;
    ssize_t size = socket_receive(transport, transport->fd, buffer, block, &envelope);

    if (size < 0)
        return datagram_failure();
    if (sender.sll_pkttype != PACKET_HOST ||
        (options->peer && memcmp(sender.sll_addr, options->peer_mac, ETH_ALEN) != 0))
        return RECEIPT_FOREIGN;
    *message = (struct message){raw->buffer, (size_t)size};
    if (options->mode == MODE_RESPOND)
        memcpy(raw->destination.sll_addr, sender.sll_addr, ETH_ALEN);
    if (options->transport == TRANSPORT_ETHERCAT ||
        packet_decode(message->data, message->size, &packet) != PACKET_WHOLE)
        return RECEIPT_MESSAGE;
    message->size = packet.length; /* without Ethernet's padding */
    /* This is a reply to a ping on this host. Echoing it would bounce it for ever. */
    if (options->mode == MODE_RESPOND && memcmp(packet.origin, transport->origin, ETH_ALEN) == 0)
        return RECEIPT_FOREIGN;
    return RECEIPT_MESSAGE;
}

const struct transport_ops RAW_ETHERNET = {
    .size = sizeof(struct raw),
    .open = raw_open,
    .send = raw_send,
    .receive = raw_receive,
};
