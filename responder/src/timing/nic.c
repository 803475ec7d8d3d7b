#include "nic.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define FLAG "--timestamps hardware: "
#define REMEDY "`ethtool -T %s` shows what it can do. Use --timestamps software"

static bool control(int fd, const char *name, uint16_t command, void *data)
{
    struct ifreq request = {.ifr_data = data};

    snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
    return ioctl(fd, command, &request) == 0;
}

static bool open_clock(struct nic *nic, const char *name, struct error *error)
{
    struct ethtool_ts_info can = {.cmd = ETHTOOL_GET_TS_INFO};
    uint32_t needed =
        SOF_TIMESTAMPING_TX_HARDWARE | SOF_TIMESTAMPING_RX_HARDWARE | SOF_TIMESTAMPING_RAW_HARDWARE;
    char path[32];

    if (!control(nic->socket_fd, name, SIOCETHTOOL, &can) ||
        (can.so_timestamping & needed) != needed || can.phc_index < 0)
        return FAIL(error, FLAG "%s has no hardware timestamps. " REMEDY, name, name);
    if (!(can.rx_filters & 1U << HWTSTAMP_FILTER_ALL))
        return FAIL(error, FLAG "%s stamps only PTP packets. " REMEDY, name, name);
    snprintf(path, sizeof(path), "/dev/ptp%d", can.phc_index);
    nic->clock_fd = open(path, O_RDONLY | O_CLOEXEC);
    return nic->clock_fd >= 0 ||
           FAIL(error, FLAG "cannot open %s, the clock of %s: %s. Run as root", path, name,
                strerror(errno));
}

bool nic_open(struct nic *nic, int socket_fd, const char *name, struct error *error)
{
    nic->socket_fd = socket_fd;
    if (!open_clock(nic, name, error))
        return false;
    nic->name = name;
    /* A driver that cannot say is taken to have it off. */
    control(socket_fd, name, SIOCGHWTSTAMP, &nic->found);

    /* Any other transmit mode is a PTP daemon's, and stamps our packets too. */
    struct hwtstamp_config wanted = {
        .tx_type = nic->found.tx_type == HWTSTAMP_TX_OFF ? HWTSTAMP_TX_ON : nic->found.tx_type,
        .rx_filter = HWTSTAMP_FILTER_ALL,
    };

    if (wanted.tx_type == nic->found.tx_type && wanted.rx_filter == nic->found.rx_filter)
        return true;
    nic->changed = control(socket_fd, name, SIOCSHWTSTAMP, &wanted);
    return nic->changed ||
           FAIL(error, FLAG "cannot switch them on for %s: %s%s", name, strerror(errno),
                errno == EPERM ? ". Run as root, or grant CAP_NET_ADMIN" : "");
}

clockid_t nic_clock(const struct nic *nic)
{
    /* A dynamic clock's id, as clock_gettime(2) defines it. */
    return (clockid_t)(~(unsigned)nic->clock_fd << 3 | 3);
}

void nic_close(struct nic *nic)
{
    if (!nic->name)
        return;
    if (nic->changed)
        control(nic->socket_fd, nic->name, SIOCSHWTSTAMP, &nic->found);
    close(nic->clock_fd);
}
