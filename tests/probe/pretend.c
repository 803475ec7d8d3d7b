/*
 * Preloaded into the probe, this plays what a test machine lacks, over real sockets.
 *
 * PRETEND_NIC=FILE     A NIC that stamps all packets, on a clock NIC_AHEAD_S ahead. Each change of
 *                      its setting is added to FILE. With FILE "ptp", it stamps only PTP packets.
 * PRETEND_ETF=FILE     An etf qdisc that holds nothing back. It adds "SEQ KIND LAUNCH" to FILE for
 *                      each packet. It drops notices, and by the last digit of a request's SEQ:
 *                      3 is refused and reported, 5 refused only, as by taprio, 7 reported only.
 * PRETEND_OLD_KERNEL   There is no SO_BUSY_POLL.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <linux/errqueue.h>
#include <linux/ethtool.h>
#include <linux/net_tstamp.h>
#include <linux/sockios.h>

#define NIC_AHEAD_S 86400
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define NIC getenv("PRETEND_NIC")
#define ETF getenv("PRETEND_ETF")

static uint64_t dropped[4096];
static unsigned drops, drops_told;

static void note(const char *path, long long a, long long b, long long c)
{
    FILE *file = fopen(path, "a");

    fprintf(file, "%lld %lld %lld\n", a, b, c);
    fclose(file);
}

int ioctl(int fd, unsigned long command, struct ifreq *request)
{
    if (NIC && command == SIOCETHTOOL) {
        *(struct ethtool_ts_info *)request->ifr_data = (struct ethtool_ts_info){
            .so_timestamping = ~0U,
            .rx_filters = 1 << (strcmp(NIC, "ptp") ? HWTSTAMP_FILTER_ALL : HWTSTAMP_FILTER_SOME)};
        return 0;
    }
    if (NIC && (command == SIOCGHWTSTAMP || command == SIOCSHWTSTAMP)) {
        struct hwtstamp_config *config = (void *)request->ifr_data;

        if (command == SIOCGHWTSTAMP)
            *config = (struct hwtstamp_config){.rx_filter = HWTSTAMP_FILTER_PTP_V2_EVENT};
        else
            note(NIC, config->flags, config->tx_type, config->rx_filter);
        return 0;
    }
    return REAL(ioctl)(fd, command, request);
}

int open64(const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return REAL(open64)(NIC && !strcmp(path, "/dev/ptp0") ? "/dev/null" : path, flags, mode);
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    static int (*real)(clockid_t, struct timespec *);
    int of_device = clock < 0 && (clock & 7) == 3;

    real = real ? real : REAL(clock_gettime);
    int result = real(of_device ? CLOCK_REALTIME : clock, time);

    time->tv_sec += of_device ? NIC_AHEAD_S : 0;
    return result;
}

int setsockopt(int fd, int level, int name, const void *value, socklen_t size)
{
    if (level == SOL_SOCKET && name == SO_BUSY_POLL && getenv("PRETEND_OLD_KERNEL"))
        return errno = ENOPROTOOPT, -1;
    if (level == SOL_SOCKET && name == SO_TIMESTAMPING && NIC) {
        int asked = *(const int *)value;
        int flags = asked & (SOF_TIMESTAMPING_OPT_ID | SOF_TIMESTAMPING_OPT_TSONLY);

        flags |= asked & SOF_TIMESTAMPING_TX_HARDWARE ? SOF_TIMESTAMPING_TX_SOFTWARE : 0;
        flags |= asked & SOF_TIMESTAMPING_RX_HARDWARE ? SOF_TIMESTAMPING_RX_SOFTWARE : 0;
        flags |= asked & SOF_TIMESTAMPING_RAW_HARDWARE ? SOF_TIMESTAMPING_SOFTWARE : 0;
        return REAL(setsockopt)(fd, level, name, &flags, size);
    }
    return REAL(setsockopt)(fd, level, name, value, size);
}

/* The list of qdiscs. */
ssize_t recv(int fd, void *data, size_t size, int flags)
{
    ssize_t got = REAL(recv)(fd, data, size, flags);
    char *kind = ETF && got > 0 ? memmem(data, got, "noqueue", 8) : NULL;

    if (kind)
        strcpy(kind, "etf");
    return got;
}

ssize_t sendmsg(int fd, const struct msghdr *header, int flags)
{
    struct cmsghdr *item = CMSG_FIRSTHDR(header);
    const char *packet = header->msg_iov->iov_base;
    uint64_t launch, seq;

    if (!ETF || !item || item->cmsg_type != SCM_TXTIME)
        return REAL(sendmsg)(fd, header, flags);
    memcpy(&launch, CMSG_DATA(item), 8);
    memcpy(&seq, packet + 16, 8);
    note(ETF, seq, packet[5], launch);

    int fate = packet[5] ? 3 : seq % 10;

    if (fate == 3 || fate == 7)
        dropped[drops++ % 4096] = launch;
    if (fate == 3 || fate == 5)
        return errno = ENOBUFS, -1;
    return fate == 7 ? (ssize_t)header->msg_iov->iov_len : REAL(sendmsg)(fd, header, flags);
}

static void tell_drop(struct msghdr *header, uint64_t launch)
{
    struct sock_extended_err report = {
        .ee_origin = SO_EE_ORIGIN_TXTIME, .ee_data = launch >> 32, .ee_info = (uint32_t)launch};
    struct cmsghdr *item = header->msg_control;

    *item = (struct cmsghdr){CMSG_LEN(sizeof(report)), IPPROTO_IP, IP_RECVERR};
    memcpy(CMSG_DATA(item), &report, sizeof(report));
    header->msg_controllen = CMSG_SPACE(sizeof(report));
}

ssize_t recvmsg(int fd, struct msghdr *header, int flags)
{
    if (flags & MSG_ERRQUEUE && drops_told != drops) {
        tell_drop(header, dropped[drops_told++ % 4096]);
        return 0;
    }

    ssize_t got = REAL(recvmsg)(fd, header, flags);
    struct cmsghdr *item = got >= 0 && NIC ? CMSG_FIRSTHDR(header) : NULL;

    for (; item; item = CMSG_NXTHDR(header, item)) {
        struct timespec *times = (void *)CMSG_DATA(item);

        if (item->cmsg_level == SOL_SOCKET && item->cmsg_type == SO_TIMESTAMPING) {
            times[2] = (struct timespec){times[0].tv_sec + NIC_AHEAD_S, times[0].tv_nsec};
            times[0] = (struct timespec){0};
        }
    }
    return got;
}
