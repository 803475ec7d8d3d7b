/*
 * Two GPIO lines, through version 2 of the character device. A request is a change of the output's
 * level, and the responder copies its input to its output. Levels, unlike pulses, cannot slip
 * between two looks, and they show at any time whether the two ends agree.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/gpio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "device.h"
#include "handshake.h"
#include "spec.h"

#ifdef GPIO_V2_GET_LINE_IOCTL

/* As many as the kernel keeps for one line, so one read always ends with the newest. */
#define QUEUED_EVENTS 16

struct gpio {
    struct handshake link; /* its descriptor is the input's */
    int output_fd;
    bool input;
    bool output;
    uint32_t last_seqno;
};

static bool read_level(int fd, bool *level)
{
    struct gpio_v2_line_values values = {.mask = 1};

    if (ioctl(fd, GPIO_V2_LINE_GET_VALUES_IOCTL, &values) != 0)
        return false;
    *level = values.bits & 1;
    return true;
}

static bool drive(struct gpio *gpio, bool level)
{
    struct gpio_v2_line_values values = {.bits = level, .mask = 1};

    if (ioctl(gpio->output_fd, GPIO_V2_LINE_SET_VALUES_IOCTL, &values) != 0)
        return false;
    gpio->output = level;
    return true;
}

static bool poll_level(struct gpio *gpio, struct sighting *seen)
{
    bool before = gpio->input;

    if (!read_level(gpio->link.base.fd, &gpio->input))
        return false;
    seen->events = gpio->input != before;
    return true;
}

static bool read_edges(struct gpio *gpio, bool block, struct sighting *seen)
{
    struct gpio_v2_line_event events[QUEUED_EVENTS];
    ssize_t size = handshake_read(&gpio->link, block, events, sizeof(events));

    if (size < (ssize_t)sizeof(*events))
        return size >= 0;

    const struct gpio_v2_line_event *last = &events[(size_t)size / sizeof(*events) - 1];

    /* The numbering also counts the edges that the kernel's queue has dropped. */
    seen->events = (uint32_t)(last->line_seqno - gpio->last_seqno);
    gpio->last_seqno = last->line_seqno;
    gpio->input = last->id == GPIO_V2_LINE_EVENT_RISING_EDGE;
    return true;
}

static bool is_at_rest(struct handshake *link)
{
    struct gpio *gpio = (struct gpio *)link;

    return gpio->input == gpio->output;
}

static bool look(struct handshake *link, bool block, struct sighting *seen)
{
    struct gpio *gpio = (struct gpio *)link;

    if (!(handshake_polls(link) ? poll_level(gpio, seen) : read_edges(gpio, block, seen)))
        return false;
    /* A request makes the levels differ, and its reply makes them agree. */
    seen->is_signal = is_at_rest(link) == (link->base.options->mode == MODE_PING);
    return true;
}

static bool toggle(struct handshake *link)
{
    struct gpio *gpio = (struct gpio *)link;

    return drive(gpio, !gpio->output);
}

static const struct signal_ops SIGNALS = {
    .look = look,
    .ask = toggle,
    .reply = toggle,
    .is_at_rest = is_at_rest,
    .withdraw = toggle,
};

static int request_line(int chip, const char *path, uint32_t offset,
                        const struct gpio_v2_line_config *config, struct error *error)
{
    struct gpio_v2_line_request request = {
        .offsets = {offset},
        .consumer = "jitterprobe",
        .config = *config,
        .num_lines = 1,
        .event_buffer_size = QUEUED_EVENTS,
    };
    struct gpio_v2_line_info info = {.offset = offset};

    if (ioctl(chip, GPIO_V2_GET_LINE_IOCTL, &request) == 0)
        return request.fd;

    int cause = errno;

    if (ioctl(chip, GPIO_V2_GET_LINEINFO_IOCTL, &info) != 0)
        error_set(error, "%s: GPIO's second interface needs Linux 5.10: %s", path, strerror(errno));
    else if (cause == EBUSY)
        error_set(error, "line %u of %s is in use by '%s'", offset, path, info.consumer);
    else if (cause == ENXIO)
        error_set(error, "line %u of %s has no interrupt: use --poll", offset, path);
    else
        error_set(error, "cannot get line %u of %s: %s", offset, path, strerror(cause));
    return -1;
}

static bool request_lines(struct gpio *gpio, int chip, struct error *error)
{
    struct transport *transport = &gpio->link.base;
    const char *path = transport->options->device_file;
    struct gpio_v2_line_config config = {.flags = GPIO_V2_LINE_FLAG_INPUT};
    struct gpiochip_info info;
    struct lines lines;

    if (!spec_lines(transport->options->lines, &lines, error))
        return false;
    if (ioctl(chip, GPIO_GET_CHIPINFO_IOCTL, &info) != 0)
        return FAIL(error, "%s is not a GPIO chip, such as /dev/gpiochip0", path);
    if (lines.in >= info.lines || lines.out >= info.lines)
        return FAIL(error, "--lines %s: %s has lines 0 to %u", transport->options->lines, path,
                    info.lines - 1);
    if (!handshake_polls(&gpio->link))
        config.flags |= GPIO_V2_LINE_FLAG_EDGE_RISING | GPIO_V2_LINE_FLAG_EDGE_FALLING;
    transport->fd = request_line(chip, path, lines.in, &config, error);
    if (transport->fd < 0)
        return false;
    if (!read_level(transport->fd, &gpio->input))
        return FAIL(error, "cannot read line %u of %s: %s", lines.in, path, strerror(errno));

    /* Both ends start at rest, wherever an earlier run left the lines. */
    gpio->output = gpio->input;
    config = (struct gpio_v2_line_config){
        .flags = GPIO_V2_LINE_FLAG_OUTPUT,
        .num_attrs = 1,
        .attrs = {{{.id = GPIO_V2_LINE_ATTR_ID_OUTPUT_VALUES, .values = gpio->output}, .mask = 1}},
    };
    gpio->output_fd = request_line(chip, path, lines.out, &config, error);
    return gpio->output_fd >= 0;
}

static bool gpio_open(struct transport *transport, struct error *error)
{
    struct gpio *gpio = (struct gpio *)transport;
    const char *path = transport->options->device_file;
    int chip = open(path, O_RDWR | O_CLOEXEC);

    gpio->link.signals = &SIGNALS;
    gpio->output_fd = -1;
    if (chip < 0)
        return FAIL(error, "cannot open %s: %s", path, strerror(errno));

    bool requested = request_lines(gpio, chip, error);

    close(chip);
    return requested;
}

static void gpio_close(struct transport *transport)
{
    struct gpio *gpio = (struct gpio *)transport;

    if (gpio->output_fd >= 0)
        close(gpio->output_fd);
}

const struct transport_ops GPIO_LINES = {
    .size = sizeof(struct gpio),
    .open = gpio_open,
    .send = handshake_send,
    .receive = handshake_receive,
    .close = gpio_close,
};

#else

static bool refuse(struct transport *transport, struct error *error)
{
    (void)transport;
    return FAIL(error,
                "--transport gpio needs a probe built with the headers of Linux 5.10 or later");
}

const struct transport_ops GPIO_LINES = {.size = sizeof(struct transport), .open = refuse};

#endif
