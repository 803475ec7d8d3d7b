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
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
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

int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;

    va_start(rest, request);
    struct ifreq *card = va_arg(rest, struct ifreq *);
    va_end(rest);

    if (NIC && request == SIOCETHTOOL) {
        *(struct ethtool_ts_info *)card->ifr_data = (struct ethtool_ts_info){
            .so_timestamping = ~0U,
            .rx_filters = 1 << (strcmp(NIC, "ptp") ? HWTSTAMP_FILTER_ALL : HWTSTAMP_FILTER_SOME)};
        return 0;
    }
    if (NIC && (request == SIOCGHWTSTAMP || request == SIOCSHWTSTAMP)) {
        struct hwtstamp_config *config = (void *)card->ifr_data;

        if (request == SIOCGHWTSTAMP)
            *config = (struct hwtstamp_config){.rx_filter = HWTSTAMP_FILTER_PTP_V2_EVENT};
        else
            note(NIC, config->flags, config->tx_type, config->rx_filter);
        return 0;
    }
    return REAL(ioctl)(fd, request, card);
}

int open64(const char *file, int flag, ...)
{
    va_list rest;

    va_start(rest, flag);
    int mode = flag & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return REAL(open64)(NIC && !strcmp(file, "/dev/ptp0") ? "/dev/null" : file, flag, mode);
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    static int (*real)(clockid_t, struct timespec *);
    int of_device = clock_id < 0 && (clock_id & 7) == 3;

    real = real ? real : REAL(clock_gettime);
    int result = real(of_device ? CLOCK_REALTIME : clock_id, tp);

    tp->tv_sec += of_device ? NIC_AHEAD_S : 0;
    return result;
}

int setsockopt(int fd, int level, int name, const void *optval, socklen_t optlen)
{
    if (level == SOL_SOCKET && name == SO_BUSY_POLL && getenv("PRETEND_OLD_KERNEL"))
        return errno = ENOPROTOOPT, -1;
    if (level == SOL_SOCKET && name == SO_TIMESTAMPING && NIC) {
        int asked = *(const int *)optval;
        int flags = asked & (SOF_TIMESTAMPING_OPT_ID | SOF_TIMESTAMPING_OPT_TSONLY);

        flags |= asked & SOF_TIMESTAMPING_TX_HARDWARE ? SOF_TIMESTAMPING_TX_SOFTWARE : 0;
        flags |= asked & SOF_TIMESTAMPING_RX_HARDWARE ? SOF_TIMESTAMPING_RX_SOFTWARE : 0;
        flags |= asked & SOF_TIMESTAMPING_RAW_HARDWARE ? SOF_TIMESTAMPING_SOFTWARE : 0;
        return REAL(setsockopt)(fd, level, name, &flags, optlen);
    }
    return REAL(setsockopt)(fd, level, name, optval, optlen);
}

/* The list of qdiscs. */
ssize_t recv(int fd, void *buf, size_t n, int flags)
{
    ssize_t got = REAL(recv)(fd, buf, n, flags);
    char *kind = ETF && got > 0 ? memmem(buf, (size_t)got, "noqueue", 8) : NULL;

    if (kind)
        memcpy(kind, "etf", sizeof("etf"));
    return got;
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    struct cmsghdr *item = CMSG_FIRSTHDR(message);
    const char *packet = message->msg_iov->iov_base;
    uint64_t launch, seq;

    if (!ETF || !item || item->cmsg_type != SCM_TXTIME)
        return REAL(sendmsg)(fd, message, flags);
    memcpy(&launch, CMSG_DATA(item), 8);
    memcpy(&seq, packet + 16, 8);
    note(ETF, (long long)seq, packet[5], (long long)launch);

    int fate = packet[5] ? 3 : (int)(seq % 10);

    if (fate == 3 || fate == 7)
        dropped[drops++ % 4096] = launch;
    if (fate == 3 || fate == 5)
        return errno = ENOBUFS, -1;
    return fate == 7 ? (ssize_t)message->msg_iov->iov_len : REAL(sendmsg)(fd, message, flags);
}

static void tell_drop(struct msghdr *message, uint64_t launch)
{
    struct sock_extended_err report = {.ee_origin = SO_EE_ORIGIN_TXTIME,
                                       .ee_data = (uint32_t)(launch >> 32),
                                       .ee_info = (uint32_t)launch};
    struct cmsghdr *item = message->msg_control;

    *item = (struct cmsghdr){CMSG_LEN(sizeof(report)), IPPROTO_IP, IP_RECVERR};
    memcpy(CMSG_DATA(item), &report, sizeof(report));
    message->msg_controllen = CMSG_SPACE(sizeof(report));
}

ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    if (flags & MSG_ERRQUEUE && drops_told != drops) {
        tell_drop(message, dropped[drops_told++ % 4096]);
        return 0;
    }

    ssize_t got = REAL(recvmsg)(fd, message, flags);
    struct cmsghdr *item = got >= 0 && NIC ? CMSG_FIRSTHDR(message) : NULL;

    for (; item; item = CMSG_NXTHDR(message, item)) {
        struct timespec *times = (void *)CMSG_DATA(item);

        if (item->cmsg_level == SOL_SOCKET && item->cmsg_type == SO_TIMESTAMPING) {
            times[2] = (struct timespec){times[0].tv_sec + NIC_AHEAD_S, times[0].tv_nsec};
            times[0] = (struct timespec){0};
        }
    }
    return got;
}
