#include "transport.h"

#include <stdlib.h>
#include <unistd.h>

#include "device/device.h"
#include "pages.h"
#include "sockets.h"

static const struct transport_ops *const TRANSPORTS[][MODE_NONE] = {
    [TRANSPORT_UDP] = {[MODE_RESPOND] = &UDP_SERVER, [MODE_PING] = &UDP_CLIENT},
    [TRANSPORT_TCP] = {[MODE_RESPOND] = &TCP_SERVER, [MODE_PING] = &TCP_CLIENT},
    [TRANSPORT_RAW] = {[MODE_RESPOND] = &RAW_ETHERNET, [MODE_PING] = &RAW_ETHERNET},
    [TRANSPORT_ETHERCAT] = {[MODE_RESPOND] = &RAW_ETHERNET, [MODE_CYCLE] = &RAW_ETHERNET},
    [TRANSPORT_ICMP] = {[MODE_PING] = &ICMP_CLIENT},
#if WITH_XDP
    [TRANSPORT_XDP] = {[MODE_RESPOND] = &XDP_ETHERNET, [MODE_PING] = &XDP_ETHERNET},
#endif
};

static bool open_timing(struct transport *transport, struct error *error)
{
    const struct options *options = transport->options;

    if (options->timestamps != UNSET) {
        transport->stamps = stamps_open(transport->fd, options, error);
        if (!transport->stamps)
            return false;
    }
    if (options->txtime_ns == UNSET)
        return true;
    transport->launcher = launcher_open(transport->fd, options, error);
    return transport->launcher != NULL;
}

struct transport *transport_open(const struct options *options, struct error *error)
{
    const struct transport_ops *ops = transport_is_device(options->transport)
                                          ? device_ops(options)
                                          : TRANSPORTS[options->transport][options->mode];
    struct transport *transport = pages_allocate(ops->size, error);

    if (!transport)
        return NULL;
    *transport = (struct transport){ops, options, .fd = -1, .port = UNSET, .mtu = UNSET};
    if (ops->open(transport, error) && open_timing(transport, error))
        return transport;
    transport_close(transport);
    return NULL;
}

void transport_close(struct transport *transport)
{
    if (!transport)
        return;
    stamps_close(transport->stamps);
    free(transport->launcher);
    if (transport->ops->close)
        transport->ops->close(transport);
    if (transport->fd >= 0)
        close(transport->fd);
    free(transport);
}

void transport_read_reports(struct transport *transport)
{
    if (transport->stamps)
        socket_read_reports(transport, transport->stamps->last_sent.fd);
    else if (transport->launcher)
        socket_read_reports(transport, transport->fd);
}

int64_t transport_socket_option(const struct transport *transport, int name)
{
    int value;
    socklen_t size = sizeof(value);

    if (!transport || getsockopt(transport->fd, SOL_SOCKET, name, &value, &size) != 0)
        return UNSET;
    return value;
}
