/* The frames of the raw transport, through AF_XDP: rings in shared memory, past the stack. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xdp/xsk.h>

#include "clock.h"
#include "filter.h"
#include "transport/ethernet.h"
#include "transport/sockets.h"
#include "waiting.h"

#define FRAME_BYTES 4096
#define RX_FRAMES 256
#define TX_FRAMES 64
#define MEMORY_BYTES ((size_t)(RX_FRAMES + TX_FRAMES) * FRAME_BYTES)
#define LARGEST_PAGE 65536

/* The kernel frees a queue some time after its last socket was closed. */
#define BIND_PATIENCE_NS (3 * SECOND)
static const struct timespec BIND_PAUSE = {.tv_nsec = 10 * MILLISECOND};

/* One call sends a limited batch, and a backlog may be longer. */
#define KICK_LIMIT 4

struct xdp {
    struct transport base;
    struct xsk_umem *umem;
    struct xsk_socket *socket;
    int filter_fd;
    uint8_t destination[ETH_ALEN];

    struct xsk_ring_prod fill;
    struct xsk_ring_cons rx;
    bool lending; /* the last message lies in a frame that the kernel has yet to get back */
    uint64_t lent;

    struct xsk_ring_prod tx;
    struct xsk_ring_cons completions;
    uint64_t spare[TX_FRAMES]; /* a stack, so the frame that is used next is still in the cache */
    size_t spare_count;
    int send_failure; /* errno, for the next receive to report */

    uint8_t *frames;
    uint8_t memory[MEMORY_BYTES + LARGEST_PAGE];
};

/* The fill ring has room for every frame. */
static void give_back(struct xdp *xdp, uint64_t address)
{
    uint32_t place = 0;

    xsk_ring_prod__reserve(&xdp->fill, 1, &place);
    *xsk_ring_prod__fill_addr(&xdp->fill, place) = address - address % FRAME_BYTES;
    xsk_ring_prod__submit(&xdp->fill, 1);
}

static bool share_memory(struct xdp *xdp, struct error *error)
{
    struct xsk_umem_config config = {
        .fill_size = RX_FRAMES, .comp_size = TX_FRAMES, .frame_size = FRAME_BYTES};

    xdp->frames = xdp->memory + -(uintptr_t)xdp->memory % LARGEST_PAGE;

    int failure = -xsk_umem__create(&xdp->umem, xdp->frames, MEMORY_BYTES, &xdp->fill,
                                    &xdp->completions, &config);

    if (failure)
        return FAIL(error, "--transport xdp: %s. %s", strerror(failure),
                    failure == EAFNOSUPPORT ? "This kernel was built without CONFIG_XDP_SOCKETS"
                                            : "Run as root, or grant CAP_NET_RAW and CAP_IPC_LOCK");
    for (uint64_t i = 0; i < RX_FRAMES; i++)
        give_back(xdp, i * FRAME_BYTES);
    for (uint64_t i = RX_FRAMES; i < RX_FRAMES + TX_FRAMES; i++)
        xdp->spare[xdp->spare_count++] = i * FRAME_BYTES;
    return true;
}

static const char *bind_remedy(int cause)
{
    switch (cause) {
    case EBUSY:
        return "Another AF_XDP socket has it, perhaps another probe's";
    case EOPNOTSUPP:
        return "Its driver has no zero-copy mode: use --xdp-mode native";
    default:
        return "`ethtool -l` counts its queues, and --xdp-queue counts from 0";
    }
}

static bool bind_queue(struct xdp *xdp, struct error *error)
{
    const struct options *options = xdp->base.options;
    bool zero_copy = options->xdp_mode == XDP_MODE_ZERO_COPY;
    struct xsk_socket_config config = {
        .rx_size = RX_FRAMES,
        .tx_size = TX_FRAMES,
        .libxdp_flags = XSK_LIBXDP_FLAGS__INHIBIT_PROG_LOAD,
        .bind_flags = XDP_USE_NEED_WAKEUP | (zero_copy ? XDP_ZEROCOPY : XDP_COPY),
    };
    int64_t end_ns = clock_now_ns() + BIND_PATIENCE_NS;
    int failure;

    do
        failure =
            -xsk_socket__create(&xdp->socket, options->interface, (uint32_t)options->xdp_queue,
                                xdp->umem, &xdp->rx, &xdp->tx, &config);
    while (failure == EBUSY && clock_now_ns() < end_ns && nanosleep(&BIND_PAUSE, NULL) == 0);
    return !failure || FAIL(error, "--transport xdp: cannot bind to queue %d of %s: %s. %s",
                            (int)options->xdp_queue, options->interface, strerror(failure),
                            bind_remedy(failure));
}

static bool inspect(struct transport *transport, int *index, struct error *error)
{
    /* An AF_XDP socket answers no questions about interfaces. */
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool fit = ethernet_inspect(transport, fd, index, error);

    close(fd);
    return fit;
}

static bool xdp_open(struct transport *transport, struct error *error)
{
    struct xdp *xdp = (struct xdp *)transport;
    const struct options *options = transport->options;
    int index;

    xdp->filter_fd = -1;
    memcpy(xdp->destination, options->peer_mac, ETH_ALEN);
    if (!inspect(transport, &index, error) || !share_memory(xdp, error) || !bind_queue(xdp, error))
        return false;
    /* libxdp closes its descriptor, and transport_close() this one. */
    transport->fd = fcntl(xsk_socket__fd(xdp->socket), F_DUPFD_CLOEXEC, 0);
    if (transport->fd < 0)
        return FAIL(error, "--transport xdp: %s. Check `ulimit -n`", strerror(errno));
    if (!socket_prioritise(transport->fd, options, error) ||
        !socket_busy_poll(transport->fd, options, error))
        return false;
    xdp->filter_fd = filter_attach(transport->fd, index, options, error);
    return xdp->filter_fd >= 0;
}

static void take_completions(struct xdp *xdp)
{
    uint32_t first = 0;
    uint32_t count = xsk_ring_cons__peek(&xdp->completions, TX_FRAMES, &first);

    for (uint32_t i = 0; i < count; i++)
        xdp->spare[xdp->spare_count++] = *xsk_ring_cons__comp_addr(&xdp->completions, first + i);
    xsk_ring_cons__release(&xdp->completions, count);
}

/* A frame in the ring cannot be taken back, so a failure here does not fail its send. */
static void kick(struct xdp *xdp)
{
    for (int i = 0; i < KICK_LIMIT && xsk_ring_prod__needs_wakeup(&xdp->tx); i++) {
        xdp->send_failure = send(xdp->base.fd, NULL, 0, MSG_DONTWAIT) < 0 ? errno : 0;
        if (xdp->send_failure != EAGAIN)
            break;
    }
    take_completions(xdp);
}

static size_t write_frame(const struct xdp *xdp, uint8_t *frame, const uint8_t *data, size_t size)
{
    struct ethhdr header = {.h_proto = htons(RAW_ETHERTYPE)};
    size_t length = ETH_HLEN + size;

    memcpy(header.h_dest, xdp->destination, ETH_ALEN);
    memcpy(header.h_source, xdp->base.origin, ETH_ALEN);
    memcpy(frame, &header, ETH_HLEN);
    memcpy(frame + ETH_HLEN, data, size);
    if (length >= ETH_ZLEN)
        return length;
    memset(frame + length, 0, ETH_ZLEN - length); /* not every driver pads what XDP sends */
    return ETH_ZLEN;
}

static bool xdp_send(struct transport *transport, const uint8_t *data, size_t size)
{
    struct xdp *xdp = (struct xdp *)transport;
    uint32_t place;

    if (xdp->spare_count == 0)
        kick(xdp);
    if (xdp->spare_count == 0 || xsk_ring_prod__reserve(&xdp->tx, 1, &place) != 1) {
        errno = xdp->send_failure ? xdp->send_failure : EAGAIN;
        xdp->send_failure = 0;
        return false;
    }

    uint64_t address = xdp->spare[--xdp->spare_count];
    size_t length = write_frame(xdp, xdp->frames + address, data, size);

    *xsk_ring_prod__tx_desc(&xdp->tx, place) = (struct xdp_desc){address, (uint32_t)length, 0};
    xsk_ring_prod__submit(&xdp->tx, 1);
    kick(xdp);
    return true;
}

/* Whether a frame has come, after any waiting. */
static bool await(struct xdp *xdp, bool block, uint32_t *place)
{
    int64_t busy_poll_ns = xdp->base.options->busy_poll_ns;
    int64_t end_ns = block && busy_poll_ns != UNSET ? clock_now_ns() + busy_poll_ns : 0;

    do {
        if (xsk_ring_cons__peek(&xdp->rx, 1, place))
            return true;
        /* This moves no data. It runs the driver, or wakes one that ran out of frames. */
        if (busy_poll_ns != UNSET || xsk_ring_prod__needs_wakeup(&xdp->fill))
            recv(xdp->base.fd, NULL, 0, MSG_DONTWAIT);
    } while (end_ns && clock_now_ns() < end_ns && !alarm_has_rung());
    if (block)
        wait_readable();
    return xsk_ring_cons__peek(&xdp->rx, 1, place);
}

static enum receipt xdp_receive(struct transport *transport, bool block, struct message *message)
{
    struct xdp *xdp = (struct xdp *)transport;
    uint32_t place;

    if (xdp->lending)
        give_back(xdp, xdp->lent);
    xdp->lending = false;
    if (xdp->send_failure) {
        errno = xdp->send_failure;
        xdp->send_failure = 0;
        return RECEIPT_ERROR;
    }
    if (!await(xdp, block, &place))
        return RECEIPT_NOTHING;

    struct xdp_desc found = *xsk_ring_cons__rx_desc(&xdp->rx, place);
    const uint8_t *frame = xdp->frames + found.addr; /* the filter has seen its whole header */

    xsk_ring_cons__release(&xdp->rx, 1);
    xdp->lending = true;
    xdp->lent = found.addr;
    if (memcmp(frame, transport->origin, ETH_ALEN) != 0)
        return RECEIPT_FOREIGN;
    if (transport->options->mode == MODE_RESPOND)
        memcpy(xdp->destination, frame + ETH_ALEN, ETH_ALEN);
    *message = (struct message){frame + ETH_HLEN, found.len - ETH_HLEN};
    return ethernet_screen(transport, frame + ETH_ALEN, message);
}

static void xdp_close(struct transport *transport)
{
    struct xdp *xdp = (struct xdp *)transport;

    if (xdp->filter_fd >= 0)
        close(xdp->filter_fd);
    xsk_socket__delete(xdp->socket);
    xsk_umem__delete(xdp->umem);
}

const struct transport_ops XDP_ETHERNET = {
    .size = sizeof(struct xdp),
    .open = xdp_open,
    .send = xdp_send,
    .receive = xdp_receive,
    .close = xdp_close,
};
