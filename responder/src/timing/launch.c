#include "launch.h"

#include <linux/net_tstamp.h>
#include <string.h>

#include "pages.h"
#include "qdiscs.h"
#include "transport/sockets.h"

/* More than two readings of the clocks' offset differ by, unless a clock was set. */
#define TOLERANCE_NS (20 * MICROSECOND)

/* taprio refuses a launch time that is exactly the opening of its gate. */
#define PHASE_NS 1

static bool set_up(int fd, const struct options *options, struct error *error)
{
    struct sock_txtime setting = {.clockid = CLOCK_TAI, .flags = SOF_TXTIME_REPORT_ERRORS};
    bool v4 = options->peer_address.any.sa_family == AF_INET;

    if (setsockopt(fd, SOL_SOCKET, SO_TXTIME, &setting, sizeof(setting)) != 0)
        return FAIL(error, "--txtime: %s. %s", strerror(errno),
                    errno == EPERM ? "Run as root, or grant CAP_NET_ADMIN"
                                   : "It needs Linux 4.19 or later");
    /* taprio reports no drop, and without this UDP would call the send a success. */
    if (options->transport == TRANSPORT_UDP &&
        !socket_set(fd, v4 ? IPPROTO_IP : IPPROTO_IPV6, v4 ? IP_RECVERR : IPV6_RECVERR, 1))
        return FAIL(error, "--txtime: cannot ask for send errors: %s", strerror(errno));
    return qdiscs_check_timed(error);
}

struct launcher *launcher_open(int fd, const struct options *options, struct error *error)
{
    struct launcher *launcher =
        set_up(fd, options, error) ? pages_allocate(sizeof(*launcher), error) : NULL;

    if (!launcher)
        return NULL;
    launcher->period_ns = options->period_ns;
    launcher->lead_ns = options->txtime_ns;
    launcher->warmup_ns = options->warmup_ns;
    offset_start(&launcher->tai, CLOCK_TAI);
    return launcher;
}

/* The first launch time that leaves the whole lead after `ns`. */
static int64_t next_launch(struct launcher *launcher, int64_t ns)
{
    int64_t period_ns = launcher->period_ns;
    int64_t tai_ns = ns + launcher->lead_ns + offset_update(&launcher->tai);

    return (tai_ns + period_ns - 1) / period_ns * period_ns + PHASE_NS;
}

int64_t launcher_align(struct launcher *launcher, int64_t earliest_ns)
{
    int64_t tai_ns = next_launch(launcher, earliest_ns);

    launcher->warm_tai_ns = tai_ns + launcher->warmup_ns;
    return tai_ns - launcher->tai.ahead_ns - launcher->lead_ns;
}

void launcher_plan(struct launcher *launcher, int64_t due_ns)
{
    launcher->planned_tai_ns =
        next_launch(launcher, due_ns - min64(TOLERANCE_NS, launcher->period_ns / 2));
}

int64_t launcher_time(struct launcher *launcher)
{
    if (launcher->planned_tai_ns)
        return launcher->planned_tai_ns;
    return next_launch(launcher, clock_now_ns()) + 1;
}

void launcher_sent(struct launcher *launcher)
{
    launcher->planned_tai_ns = 0;
}

bool launcher_refused(struct launcher *launcher, int64_t tai_ns)
{
    if (!launcher_dropped(launcher, tai_ns))
        return false;
    launcher->refused_tai_ns = tai_ns;
    return true;
}

bool launcher_dropped(const struct launcher *launcher, int64_t tai_ns)
{
    return tai_ns % launcher->period_ns == PHASE_NS && tai_ns >= launcher->warm_tai_ns &&
           tai_ns != launcher->refused_tai_ns;
}
