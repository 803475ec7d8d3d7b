#include "device.h"

#include "spec.h"
#include "xdma.h"

static bool settle_gpio(const struct options *options, struct error *error)
{
    struct lines lines;

    if (options->registers)
        return FAIL(error, "--registers needs --transport uio or xdma");
    if (!options->lines)
        return FAIL(error, "--transport gpio needs --lines OUT,IN");
    return spec_lines(options->lines, &lines, error);
}

static bool settle_card(const struct options *options, struct error *error)
{
    struct registers registers;

    if (options->lines)
        return FAIL(error, "--lines needs --transport gpio");
    if (!options->registers)
        return FAIL(error, "--transport %s needs --registers", TRANSPORT_NAMES[options->transport]);
    if (options->transport == TRANSPORT_XDMA && xdma_stem_length(options->device_file) < 0)
        return FAIL(error,
                    "--device-file '%s': xdma needs an event file, as in /dev/xdma0_events_0",
                    options->device_file);
    return spec_registers(options, &registers, error);
}

bool device_settle(struct options *options, struct error *error)
{
    if (!transport_is_device(options->transport)) {
        return !(options->device_file || options->lines || options->registers ||
                 options->poll_ns != UNSET) ||
               FAIL(error, "--device-file, --lines, --registers and --poll need --transport "
                           "gpio, uio or xdma");
    }

    const char *name = TRANSPORT_NAMES[options->transport];

    if (options->peer || options->bind || options->interface || options->port != UNSET ||
        options->socket_priority != UNSET)
        return FAIL(error,
                    "--transport %s has no socket: drop --peer, --bind, --port, --interface and "
                    "--socket-priority",
                    name);
    if (!options->device_file)
        return FAIL(error, "--transport %s needs --device-file PATH", name);
    if (options->mode == MODE_PING && options->period_ns > 0 &&
        options->poll_ns >= options->period_ns)
        return FAIL(error, "--poll must be shorter than --period");
    options->peer = options->device_file; /* what messages call the other end */
    return options->transport == TRANSPORT_GPIO ? settle_gpio(options, error)
                                                : settle_card(options, error);
}

const struct transport_ops *device_ops(const struct options *options)
{
    if (options->transport == TRANSPORT_GPIO)
        return &GPIO_LINES;
    return options->transport == TRANSPORT_UIO ? &UIO_CARD : &XDMA_CARD;
}
