#include "ethernet.h"

#include <errno.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <string.h>
#include <sys/ioctl.h>

static bool ask(int fd, uint16_t request, const char *name, struct ifreq *answer,
                struct error *error)
{
    snprintf(answer->ifr_name, sizeof(answer->ifr_name), "%s", name);
    return ioctl(fd, request, answer) == 0 ||
           FAIL(error, "--interface %s: %s. `ip link` lists them", name, strerror(errno));
}

bool ethernet_inspect(struct transport *transport, int fd, int *index, struct error *error)
{
    const struct options *options = transport->options;
    const char *name = options->interface;
    struct ifreq number = {0};
    struct ifreq hardware = {0};
    struct ifreq flags = {0};
    struct ifreq mtu = {0};

    if (!ask(fd, SIOCGIFINDEX, name, &number, error) ||
        !ask(fd, SIOCGIFHWADDR, name, &hardware, error) ||
        !ask(fd, SIOCGIFFLAGS, name, &flags, error) || !ask(fd, SIOCGIFMTU, name, &mtu, error))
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
    *index = number.ifr_ifindex;
    transport->mtu = mtu.ifr_mtu;
    memcpy(transport->origin, hardware.ifr_hwaddr.sa_data, ETH_ALEN);
    return true;
}

enum receipt ethernet_screen(const struct transport *transport, const uint8_t sender[ETH_ALEN],
                             struct message *message)
{
    const struct options *options = transport->options;
    struct packet packet;

    if (options->peer && memcmp(sender, options->peer_mac, ETH_ALEN) != 0)
        return RECEIPT_FOREIGN;
    if (options->transport == TRANSPORT_ETHERCAT ||
        packet_decode(message->data, message->size, &packet) != PACKET_WHOLE)
        return RECEIPT_MESSAGE;
    message->size = packet.length; /* without Ethernet's padding */
    /* This is a reply to a ping on this host. Echoing it would bounce it for ever. */
    if (options->mode == MODE_RESPOND && memcmp(packet.origin, transport->origin, ETH_ALEN) == 0)
        return RECEIPT_FOREIGN;
    return RECEIPT_MESSAGE;
}
