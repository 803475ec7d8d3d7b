#include "device.h"

bool device_settle(struct options *options, struct error *error)
{
    if (transport_is_device(options->transport))
        return FAIL(error, "this probe has no %s transport", TRANSPORT_NAMES[options->transport]);
    if (options->device_file || options->lines || options->registers || options->poll_ns != UNSET)
        return FAIL(error, "--device-file, --lines, --registers and --poll need --transport "
                           "gpio, uio or xdma");
    return true;
}

const struct transport_ops *device_ops(const struct options *options)
{
    (void)options;
    return NULL;
}
