#include "noise.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "clock.h"
#include "realtime.h"
#include "waiting.h"

/* No thread runs and gives the CPU back in less. */
#define SHORTEST_SWITCH_NS 500

static long switches_and_faults(void)
{
    struct rusage usage = {0};

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw + usage.ru_minflt + usage.ru_majflt;
}

/*
 * A gap in which this thread was switched out, or took a fault, is the kernel's doing and is left
 * out. The counters are read before one clock reading and after the next, so they cover the gap.
 */
static int64_t longest_gap_ns(int64_t width_ns)
{
    long known = switches_and_faults();
    int64_t last_ns = clock_now_ns();
    int64_t end_ns = last_ns + width_ns;
    int64_t longest_ns = 0;

    while (last_ns < end_ns) {
        int64_t now_ns = clock_now_ns();
        int64_t gap_ns = now_ns - last_ns;

        last_ns = now_ns;
        if (gap_ns < SHORTEST_SWITCH_NS) {
            longest_ns = max64(longest_ns, gap_ns);
            continue;
        }

        long counted = switches_and_faults();

        if (counted == known)
            longest_ns = max64(longest_ns, gap_ns);
        known = counted;
        last_ns = clock_now_ns();
    }
    return longest_ns;
}

void noise(const struct options *options, struct error *error)
{
    if (!wait_setup(error) || !realtime_apply(options, error))
        return;

    int64_t width_ns = options->period_ns / 2;
    int64_t start_ns = clock_now_ns();
    int64_t due_ns = start_ns;

    puts("time_ns,latency_ns");
    for (int64_t window = 0; window < options->count && !wait_stop_requested(); window++) {
        int64_t began_ns = wait_until(due_ns, 0);

        printf("%" PRId64 ",%" PRId64 "\n", began_ns - start_ns, longest_gap_ns(width_ns));
        /* Catching up would spin without rest, and run into the real-time throttle. */
        due_ns = max64(due_ns + options->period_ns, clock_now_ns() + width_ns / 2);
    }
}
