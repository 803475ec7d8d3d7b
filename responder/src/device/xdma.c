/*
 * A card behind Xilinx's XDMA driver: a user interrupt arrives through an event file, and the reply
 * is a DMA transfer through a host-to-card file. The doorbell is a register of the user BAR.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "card.h"
#include "device.h"
#include "handshake.h"
#include "pages.h"
#include "waiting.h"

struct xdma {
    struct handshake link; /* its descriptor is the event file's */
    struct registers registers;
    struct aperture user;
    int h2c_fd;
    uint8_t *payload;
};

static bool look(struct handshake *link, bool block, struct sighting *seen)
{
    uint32_t flag; /* no count: the driver merges unread interrupts without trace */

    /* The driver's read ignores O_NONBLOCK, so an alarm just before it would be missed. */
    if (block)
        wait_readable();

    ssize_t size = handshake_read(link, false, &flag, sizeof(flag));

    *seen = (struct sighting){size > 0, true};
    return size >= 0;
}

static bool ring(struct handshake *link)
{
    struct xdma *xdma = (struct xdma *)link;

    aperture_write(&xdma->user, &xdma->registers.doorbell);
    return true;
}

static bool reply(struct handshake *link)
{
    struct xdma *xdma = (struct xdma *)link;
    const struct registers *registers = &xdma->registers;
    sigset_t all;
    sigset_t before;

    /* The alarm would abort the transfer. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);

    ssize_t written =
        pwrite(xdma->h2c_fd, xdma->payload, (size_t)registers->bytes, registers->reply.offset);
    int cause = written < 0 ? errno : EIO;

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return written == registers->bytes;
}

static const struct signal_ops SIGNALS = {
    .look = look,
    .ask = ring,
    .reply = reply,
    .ping_replies = true,
};

/* Opens the file of the same card that ends in `suffix`, and leaves its name in `path`. */
static int open_sibling(const struct xdma *xdma, const char *suffix, int flags, char path[PATH_MAX],
                        struct error *error)
{
    const char *events = xdma->link.base.options->device_file;

    snprintf(path, PATH_MAX, "%.*s_%s", spec_xdma_stem(events), events, suffix);

    int fd = open(path, flags | O_CLOEXEC);

    if (fd < 0)
        error_set(error, "cannot open %s: %s", path, strerror(errno));
    return fd;
}

static bool map_doorbell(struct xdma *xdma, struct error *error)
{
    char path[PATH_MAX];
    int fd = open_sibling(xdma, "user", O_RDWR | O_SYNC, path, error);

    if (fd < 0)
        return false;

    bool mapped = aperture_open(&xdma->user, fd, (struct region){.size = UNSET},
                                xdma->registers.doorbell.offset, path, error);

    close(fd);
    return mapped;
}

static bool prepare_reply(struct xdma *xdma, struct error *error)
{
    const struct registers *registers = &xdma->registers;
    char path[PATH_MAX];
    char suffix[16];

    snprintf(suffix, sizeof(suffix), "h2c_%d", (int)registers->channel);
    xdma->h2c_fd = open_sibling(xdma, suffix, O_WRONLY, path, error);
    if (xdma->h2c_fd < 0)
        return false;
    xdma->payload = pages_allocate((size_t)registers->bytes, error);
    for (int64_t at = 0; xdma->payload && at < registers->bytes; at += 4)
        store_le(xdma->payload + at, registers->reply.value, 4);
    return xdma->payload;
}

static bool xdma_open(struct transport *transport, struct error *error)
{
    struct xdma *xdma = (struct xdma *)transport;

    xdma->link.signals = &SIGNALS;
    xdma->h2c_fd = -1;
    transport->fd = card_open(transport->options->device_file, O_RDONLY | O_NONBLOCK, error);
    return transport->fd >= 0 && spec_registers(transport->options, &xdma->registers, error) &&
           prepare_reply(xdma, error) &&
           (!xdma->registers.doorbell.given || map_doorbell(xdma, error));
}

static void xdma_close(struct transport *transport)
{
    struct xdma *xdma = (struct xdma *)transport;

    aperture_close(&xdma->user);
    free(xdma->payload);
    if (xdma->h2c_fd >= 0)
        close(xdma->h2c_fd);
}

const struct transport_ops XDMA_CARD = {
    .size = sizeof(struct xdma),
    .open = xdma_open,
    .send = handshake_send,
    .receive = handshake_receive,
    .close = xdma_close,
};
