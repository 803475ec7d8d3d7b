#include "device.h"

const struct transport_ops *device_ops(const struct options *options)
{
    if (options->transport == TRANSPORT_GPIO)
        return &GPIO_LINES;
    return options->transport == TRANSPORT_UIO ? &UIO_CARD : &XDMA_CARD;
}
