/* Links that are no network: GPIO lines and PCIe cards. */
#pragma once

#include "transport/transport.h"

extern const struct transport_ops GPIO_LINES, UIO_CARD, XDMA_CARD;

const struct transport_ops *device_ops(const struct options *options);
