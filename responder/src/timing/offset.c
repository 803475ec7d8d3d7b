#include "offset.h"

/* A reading that is preempted says little, so the narrowest of this many counts. */
#define READINGS 5

/* The offset lies between the two. */
struct bounds {
    int64_t low_ns;
    int64_t high_ns;
};

static struct bounds read_bounds(clockid_t clock)
{
    int64_t before_ns = clock_now_ns();
    int64_t other_ns = clock_read_ns(clock);

    return (struct bounds){other_ns - clock_now_ns(), other_ns - before_ns};
}

void offset_start(struct offset *offset, clockid_t clock)
{
    int64_t narrowest_ns = NEVER;

    offset->clock = clock;
    for (int i = 0; i < READINGS; i++) {
        struct bounds bounds = read_bounds(clock);

        if (bounds.high_ns - bounds.low_ns < narrowest_ns) {
            narrowest_ns = bounds.high_ns - bounds.low_ns;
            offset->ahead_ns = bounds.low_ns + narrowest_ns / 2;
        }
    }
}

int64_t offset_update(struct offset *offset)
{
    struct bounds bounds = read_bounds(offset->clock);

    if (offset->ahead_ns < bounds.low_ns || offset->ahead_ns > bounds.high_ns)
        offset_start(offset, offset->clock);
    return offset->ahead_ns;
}
