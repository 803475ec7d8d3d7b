/*
 * The XDP program that hands our EtherType to the socket and every other frame to the kernel.
 * libxdp's own program would take all of a queue's traffic, SSH and ARP included.
 */
#pragma once

#include "options.h"

/*
 * Returns a descriptor, or -1. The program stays attached while that is open, so it ends with the
 * process however that ends.
 */
int filter_attach(int socket_fd, int interface_index, const struct options *options,
                  struct error *error);
