#include "sockets.h"

#include <netinet/tcp.h>
#include <string.h>

#define CONNECT_SECONDS 10

bool socket_set(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof(value)) == 0;
}

bool socket_prioritise(int fd, const struct options *options, struct error *error)
{
    int priority = (int)options->socket_priority;

    if (priority == UNSET || socket_set(fd, SOL_SOCKET, SO_PRIORITY, priority))
        return true;
    return FAIL(error, "--socket-priority %d: %s. Use 0 to 6, run as root, or grant CAP_NET_ADMIN",
                priority, strerror(errno));
}

bool socket_busy_poll(int fd, const struct options *options, struct error *error)
{
    if (options->busy_poll_ns == UNSET ||
        socket_set(fd, SOL_SOCKET, SO_BUSY_POLL, (int)(options->busy_poll_ns / MICROSECOND)))
        return true;
    if (errno == ENOPROTOOPT)
        return FAIL(error, "--busy-poll: this kernel was built without CONFIG_NET_RX_BUSY_POLL, "
                           "as many real-time kernels are. Use --wait spin");
    return FAIL(error, "--busy-poll: %s. Run as root, or grant CAP_NET_ADMIN", strerror(errno));
}

static bool bind_interface(int fd, const char *name, struct error *error)
{
    if (setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, name, (socklen_t)strlen(name)) == 0)
        return true;
    return FAIL(error, "--interface %s: %s. %s", name, strerror(errno),
                errno == ENODEV ? "`ip link` lists them" : "Run as root, or grant CAP_NET_RAW");
}

static const char *bind_remedy(int cause)
{
    switch (cause) {
    case EADDRINUSE:
        return "Stop whatever listens there (`ss -lntup`), or choose another --port";
    case EACCES:
        return "Run as root, or choose a --port above 1023";
    default:
        return "Give one of this host's addresses (`ip address`)";
    }
}

static bool bind_address(int fd, const struct options *options, struct error *error)
{
    const union address *local = &options->bind_address;

    if (bind(fd, &local->any, address_size(local)) == 0)
        return true;
    return FAIL(error, "cannot bind to %s port %d: %s. %s", options->bind, address_port(local),
                strerror(errno), bind_remedy(errno));
}

static bool connect_peer(int fd, const struct options *options, struct error *error)
{
    const union address *peer = &options->peer_address;
    struct timeval limit = {.tv_sec = CONNECT_SECONDS};

    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
    if (connect(fd, &peer->any, address_size(peer)) == 0)
        return true;
    return FAIL(error, "cannot connect to %s port %d: %s. %s", options->peer, address_port(peer),
                strerror(errno == EINPROGRESS ? ETIMEDOUT : errno),
                errno == ECONNREFUSED ? "Start `jitterprobe respond --transport tcp` there first"
                                      : "Check the address, the route and any firewall");
}

static bool set_protocol_options(int fd, int family, int type, enum mode mode)
{
    /* "--bind ::" listens on IPv6 alone, whatever the host's default is. */
    if (family == AF_INET6 && mode == MODE_RESPOND && !socket_set(fd, IPPROTO_IPV6, IPV6_V6ONLY, 1))
        return false;
    return type != SOCK_STREAM || (socket_set(fd, IPPROTO_TCP, TCP_NODELAY, 1) &&
                                   socket_set(fd, SOL_SOCKET, SO_REUSEADDR, mode == MODE_RESPOND));
}

static void read_back(struct transport *transport, int family)
{
    union address local = {0};
    socklen_t size = sizeof(local);
    int mtu;

    if (getsockname(transport->fd, &local.any, &size) == 0)
        transport->port = address_port(&local);
    size = sizeof(mtu);
    if (getsockopt(transport->fd, family == AF_INET ? IPPROTO_IP : IPPROTO_IPV6,
                   family == AF_INET ? IP_MTU : IPV6_MTU, &mtu, &size) == 0)
        transport->mtu = mtu;
}

bool socket_open_ip(struct transport *transport, int type, struct error *error)
{
    const struct options *options = transport->options;
    bool client = options->mode == MODE_PING;
    int family = (client ? &options->peer_address : &options->bind_address)->any.sa_family;
    int fd = socket(family, type | SOCK_CLOEXEC, 0);

    transport->fd = fd;
    if (fd < 0 || !set_protocol_options(fd, family, type, options->mode))
        return FAIL(error, "cannot open an IPv%d socket: %s", family == AF_INET ? 4 : 6,
                    strerror(errno));
    return socket_attach_ip(transport, family, error);
}

bool socket_attach_ip(struct transport *transport, int family, struct error *error)
{
    const struct options *options = transport->options;
    int fd = transport->fd;

    if (!socket_prioritise(fd, options, error) || !socket_busy_poll(fd, options, error))
        return false;
    if (options->interface && !bind_interface(fd, options->interface, error))
        return false;
    if (options->bind && !bind_address(fd, options, error))
        return false;
    if (options->mode == MODE_PING && !connect_peer(fd, options, error))
        return false;
    read_back(transport, family);
    return true;
}
