/*
 * SO_TXTIME. A request's launch time is 1 ns past a whole multiple of the period on CLOCK_TAI, so
 * that it keeps its place in a taprio cycle. Any other packet's is 2 ns past one, which puts it
 * behind that request and tells the two apart in the kernel's reports.
 */
#pragma once

#include "offset.h"
#include "options.h"

struct launcher {
    int64_t period_ns;
    int64_t lead_ns;
    int64_t warmup_ns;
    struct offset tai;
    int64_t warm_tai_ns;    /* misses before this are the warm-up's */
    int64_t planned_tai_ns; /* for the next send, or 0 */
    int64_t refused_tai_ns; /* the last that was counted when its send failed */
};

/* NULL on failure. Free with free(). */
struct launcher *launcher_open(int fd, const struct options *options, struct error *error);

/* When the first slot should be due, from `earliest_ns` on. */
int64_t launcher_align(struct launcher *launcher, int64_t earliest_ns);

/* Makes the next send the request of the slot that is due then. */
void launcher_plan(struct launcher *launcher, int64_t due_ns);

/* The launch time for a send. The plan holds until launcher_sent(). */
int64_t launcher_time(struct launcher *launcher);
void launcher_sent(struct launcher *launcher);

/*
 * A qdisc has refused a packet as it was sent, or has reported dropping one, or both. Each is true
 * if that makes one more missed request.
 */
bool launcher_refused(struct launcher *launcher, int64_t tai_ns);
bool launcher_dropped(const struct launcher *launcher, int64_t tai_ns);
