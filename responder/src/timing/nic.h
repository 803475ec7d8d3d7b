/* Switches on a NIC's own timestamping, which holds for the whole device, and finds its clock. */
#pragma once

#include <linux/net_tstamp.h>
#include <time.h>

#include "failure.h"

/* Starts zeroed. */
struct nic {
    const char *name; /* NULL unless open */
    int socket_fd;
    int clock_fd;
    bool changed;
    struct hwtstamp_config found;
};

/* `socket_fd` is any socket, and must stay open until nic_close(). */
bool nic_open(struct nic *nic, int socket_fd, const char *name, struct error *error);
clockid_t nic_clock(const struct nic *nic);

/* Leaves the NIC as it was found. */
void nic_close(struct nic *nic);
