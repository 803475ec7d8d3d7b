/*
 * A card behind a UIO driver. A write to its doorbell makes it interrupt, and a write to its reply
 * register answers that. The interrupt is unmasked only at the next look, outside the round trip.
 */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/pci_regs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "card.h"
#include "device.h"
#include "handshake.h"

/* What a read returns when no card answers it. */
#define NO_CARD UINT32_MAX

struct uio {
    struct handshake link;
    struct registers registers;
    struct aperture aperture;
    int sysfs;
    int config_fd;     /* with uio_pci_generic, else -1 */
    uint16_t command;  /* the PCI command register, with the interrupt on */
    bool driver_masks; /* the driver takes a write to switch the interrupt */
    bool needs_arming; /* an interrupt has come since it was last switched on */
    bool raised;       /* the status, when last read */
    uint32_t last_count;
};

static bool switch_interrupt(const struct uio *uio, bool on)
{
    uint32_t word = on;
    uint16_t command = htole16(on ? uio->command : uio->command | PCI_COMMAND_INTX_DISABLE);

    /* Both bytes: QEMU overlooks a write to the upper one alone, and its line then sticks. */
    if (uio->config_fd >= 0)
        return pwrite(uio->config_fd, &command, 2, PCI_COMMAND) == 2;
    return !uio->driver_masks || write(uio->link.base.fd, &word, sizeof(word)) == sizeof(word);
}

static bool arm(struct uio *uio)
{
    if (uio->needs_arming && !switch_interrupt(uio, true))
        return false;
    uio->needs_arming = false;
    return true;
}

static bool read_status(struct uio *uio)
{
    const struct word *status = &uio->registers.status;

    if (!status->given)
        return true;

    uint32_t value = aperture_read(&uio->aperture, status);

    uio->raised = value & status->value;
    if (value == NO_CARD)
        errno = ENODEV;
    return value != NO_CARD;
}

static bool poll_status(struct uio *uio, struct sighting *seen)
{
    /* A bit that stayed up is no reply. It can be a request, since the card need not wait. */
    bool stayed_up = uio->raised && uio->link.base.options->mode == MODE_PING;

    if (!read_status(uio))
        return false;
    *seen = (struct sighting){uio->raised && !stayed_up, true};
    return true;
}

static bool look(struct handshake *link, bool block, struct sighting *seen)
{
    struct uio *uio = (struct uio *)link;
    uint32_t count;

    if (handshake_polls(link))
        return poll_status(uio, seen);
    if (!arm(uio))
        return false;

    ssize_t size = handshake_read(link, block, &count, sizeof(count));

    if (size <= 0)
        return size == 0;
    uio->needs_arming = true;
    if (!read_status(uio))
        return false;
    seen->events = max64((uint32_t)(count - uio->last_count), 1);
    seen->is_signal = uio->raised || !uio->registers.status.given;
    uio->last_count = count;
    return true;
}

static bool ring(struct handshake *link)
{
    struct uio *uio = (struct uio *)link;

    if (!arm(uio))
        return false;
    aperture_write(&uio->aperture, &uio->registers.doorbell);
    return true;
}

static bool reply(struct handshake *link)
{
    struct uio *uio = (struct uio *)link;

    aperture_write(&uio->aperture, &uio->registers.reply);
    /* A read cannot overtake the write, so the reply has arrived when this returns. */
    return read_status(uio);
}

static bool is_at_rest(struct handshake *link)
{
    struct uio *uio = (struct uio *)link;

    return !uio->raised || (read_status(uio) && !uio->raised);
}

static const struct signal_ops SIGNALS = {
    .look = look,
    .ask = ring,
    .reply = reply,
    .is_at_rest = is_at_rest,
    .withdraw = reply,
    .ping_replies = true,
};

/* The first line of one of the device's files in sysfs; empty if there is no such file. */
static void read_attribute(const struct uio *uio, const char *name, char *text, size_t size)
{
    int fd = openat(uio->sysfs, name, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

    text[max64(length, 0)] = '\0';
    text[strcspn(text, "\n")] = '\0';
    if (fd >= 0)
        close(fd);
}

static int64_t read_number(const struct uio *uio, const char *name)
{
    char text[32];

    read_attribute(uio, name, text, sizeof(text));
    return *text ? strtoll(text, NULL, 0) : UNSET;
}

static bool find_in_sysfs(struct uio *uio, struct error *error)
{
    char path[64];
    struct stat status;

    if (fstat(uio->link.base.fd, &status) == 0 && S_ISCHR(status.st_mode)) {
        snprintf(path, sizeof(path), "/sys/dev/char/%u:%u", major(status.st_rdev),
                 minor(status.st_rdev));
        uio->sysfs = open(path, O_PATH | O_CLOEXEC);
    }

    int64_t count = read_number(uio, "event");

    uio->last_count = (uint32_t)count;
    return count != UNSET || FAIL(error, "%s is not a UIO device, such as /dev/uio0",
                                  uio->link.base.options->device_file);
}

static bool map_bar(struct uio *uio, uint32_t last_offset, struct error *error)
{
    char name[32];

    snprintf(name, sizeof(name), "device/resource%d", (int)uio->registers.bar);

    int fd = openat(uio->sysfs, name, O_RDWR | O_CLOEXEC);

    snprintf(name, sizeof(name), "BAR %d", (int)uio->registers.bar);
    if (fd < 0)
        return FAIL(error, "cannot open the card's %s: %s", name, strerror(errno));

    bool mapped =
        aperture_open(&uio->aperture, fd, (struct region){.size = UNSET}, last_offset, name, error);

    close(fd);
    return mapped;
}

static bool map_registers(struct uio *uio, struct error *error)
{
    const struct registers *registers = &uio->registers;
    const char *path = uio->link.base.options->device_file;
    uint32_t last_offset = (uint32_t)max64(
        registers->reply.offset, max64(registers->doorbell.offset, registers->status.offset));
    struct region region = {.start = registers->map * sysconf(_SC_PAGESIZE)};
    char name[32];

    if (registers->bar != UNSET)
        return map_bar(uio, last_offset, error);
    snprintf(name, sizeof(name), "maps/map%d/offset", (int)registers->map);
    region.skip = max64(read_number(uio, name), 0);
    snprintf(name, sizeof(name), "maps/map%d/size", (int)registers->map);
    region.size = read_number(uio, name);
    if (region.size == UNSET)
        return FAIL(error, "%s has no map %d; for a PCI card, try bar=N in --registers", path,
                    (int)registers->map);
    return aperture_open(&uio->aperture, uio->link.base.fd, region, last_offset, path, error);
}

static bool set_up_interrupt(struct uio *uio, struct error *error)
{
    const char *path = uio->link.base.options->device_file;
    bool wanted = !handshake_polls(&uio->link);
    char driver[32];

    uio->driver_masks = true;
    if (switch_interrupt(uio, wanted))
        return true;
    uio->driver_masks = false;
    if (errno == EIO)
        return !wanted || FAIL(error, "%s has no interrupt: use --poll", path);
    if (errno != ENOSYS)
        return FAIL(error, "cannot switch the interrupt of %s: %s", path, strerror(errno));
    read_attribute(uio, "name", driver, sizeof(driver));
    if (strcmp(driver, "uio_pci_generic") != 0)
        return true;
    uio->config_fd = openat(uio->sysfs, "device/config", O_RDWR | O_CLOEXEC);
    if (uio->config_fd >= 0 && pread(uio->config_fd, &uio->command, 2, PCI_COMMAND) == 2) {
        uio->command = le16toh(uio->command) & (uint16_t)~PCI_COMMAND_INTX_DISABLE;
        if (switch_interrupt(uio, wanted))
            return true;
    }
    return FAIL(error, "cannot write the PCI configuration of %s, which takes root: %s", path,
                strerror(errno));
}

static bool uio_open(struct transport *transport, struct error *error)
{
    struct uio *uio = (struct uio *)transport;

    uio->link.signals = &SIGNALS;
    uio->sysfs = uio->config_fd = -1;
    transport->fd = card_open(transport->options->device_file, O_RDWR, error);
    return transport->fd >= 0 && spec_registers(transport->options, &uio->registers, error) &&
           find_in_sysfs(uio, error) && map_registers(uio, error) && set_up_interrupt(uio, error);
}

static void uio_close(struct transport *transport)
{
    struct uio *uio = (struct uio *)transport;

    aperture_close(&uio->aperture);
    if (uio->config_fd >= 0)
        close(uio->config_fd);
    if (uio->sysfs >= 0)
        close(uio->sysfs);
}

const struct transport_ops UIO_CARD = {
    .size = sizeof(struct uio),
    .open = uio_open,
    .send = handshake_send,
    .receive = handshake_receive,
    .close = uio_close,
};
