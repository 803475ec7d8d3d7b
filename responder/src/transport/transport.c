#include "transport.h"

#include <stdlib.h>
#include <unistd.h>

#include "device/device.h"
#include "pages.h"

static const struct transport_ops *const TRANSPORTS[][MODE_NONE] = {
    [TRANSPORT_UDP] = {[MODE_RESPOND] = &UDP_SERVER, [MODE_PING] = &UDP_CLIENT},
    [TRANSPORT_TCP] = {[MODE_RESPOND] = &TCP_SERVER, [MODE_PING] = &TCP_CLIENT},
    [TRANSPORT_RAW] = {[MODE_RESPOND] = &RAW_ETHERNET, [MODE_PING] = &RAW_ETHERNET},
    [TRANSPORT_ETHERCAT] = {[MODE_RESPOND] = &RAW_ETHERNET, [MODE_CYCLE] = &RAW_ETHERNET},
};

struct transport *transport_open(const struct options *options, struct error *error)
{
    const struct transport_ops *ops = transport_is_device(options->transport)
                                          ? device_ops(options)
                                          : TRANSPORTS[options->transport][options->mode];
    struct transport *transport = pages_allocate(ops->size, error);

    if (!transport)
        return NULL;
    *transport = (struct transport){ops, options, .fd = -1, .port = UNSET, .mtu = UNSET};
    if (ops->open(transport, error))
        return transport;
    transport_close(transport);
    return NULL;
}

void transport_close(struct transport *transport)
{
    if (!transport)
        return;
    if (transport->ops->close)
        transport->ops->close(transport);
    if (transport->fd >= 0)
        close(transport->fd);
    free(transport);
}

int64_t transport_socket_priority(const struct transport *transport)
{
    int priority;
    socklen_t size = sizeof(priority);

    if (getsockopt(transport->fd, SOL_SOCKET, SO_PRIORITY, &priority, &size) != 0)
        return UNSET;
    return priority;
}
