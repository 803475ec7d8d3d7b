#include <stdlib.h>

#include "check.h"
#include "timing/launch.h"
#include "timing/ledger.h"

#define FD 5

static struct ledger *new_ledger(void)
{
    static struct ledger ledger;
    struct error error = {0};

    ledger = (struct ledger){0};
    CHECK(ledger_open(&ledger, 8, &error));
    return &ledger;
}

static int64_t finish(struct ledger *ledger, uint32_t number)
{
    int64_t ticket = ledger_enter(ledger, (struct packet_id){FD, number});

    ledger_push(ledger, &(struct sample){.seq = number, .sent_ns = 1, .ticket = ticket});
    return ticket;
}

static void stamp(struct ledger *ledger, int fd, uint32_t number, int64_t ns)
{
    ledger_set_transmitted(ledger, (struct packet_id){fd, number}, (struct stamp){ns, 1000});
}

TEST(stamps_are_matched_by_id_and_samples_keep_their_order)
{
    struct ledger *ledger = new_ledger();
    struct sample sample;

    finish(ledger, UINT32_MAX);
    ledger_push(ledger, &(struct sample){.outcome = OUTCOME_SKIPPED});
    ledger_set_received(ledger, finish(ledger, 1), (struct stamp){1090, 1002});
    stamp(ledger, FD, 1, 1030);
    stamp(ledger, FD, 1, 1040);              /* from the next hop of a bridge */
    stamp(ledger, FD, 0, 1020);              /* a notice's */
    stamp(ledger, FD + 1, UINT32_MAX, 1005); /* another connection's */
    CHECK(!ledger_pop(ledger, 2, &sample));
    stamp(ledger, FD, UINT32_MAX, 1010);
    CHECK(ledger_pop(ledger, 2, &sample) && sample.tx_stamp_ns == 10 && sample.rx_stamp_ns == 0);
    CHECK(ledger_pop(ledger, 2, &sample) && sample.outcome == OUTCOME_SKIPPED);
    CHECK(ledger_pop(ledger, 2, &sample) && sample.tx_stamp_ns == 28 && sample.rx_stamp_ns == 88);
    CHECK(!ledger_pop(ledger, NEVER, &sample));
    ledger_close(ledger);
}

TEST(no_sample_waits_for_ever)
{
    struct ledger *ledger = new_ledger();
    struct sample sample;
    int64_t next = 1;

    finish(ledger, 0);
    CHECK(!ledger_pop(ledger, LEDGER_PATIENCE_NS, &sample));
    CHECK(ledger_pop(ledger, LEDGER_PATIENCE_NS + 1, &sample) && sample.tx_stamp_ns == 0);
    for (uint32_t number = 1; number <= 3 * LEDGER_MAX_WAITING; number++) {
        finish(ledger, number);
        for (; ledger_pop(ledger, 2, &sample); next++)
            CHECK_EQUAL(sample.seq, next);
    }
    CHECK_EQUAL(next, 2 * LEDGER_MAX_WAITING + 2);
    ledger_close(ledger);
}

TEST(an_offset_follows_a_clock_that_is_set)
{
    struct offset offset = {CLOCK_MONOTONIC, 0};

    CHECK_EQUAL(offset_update(&offset), 0);
    offset.ahead_ns = 37 * SECOND;
    CHECK(llabs(offset_update(&offset)) < SECOND);
}

TEST(launch_times_stay_on_the_grid_and_never_lose_their_lead)
{
    struct launcher launcher = {
        .period_ns = MILLISECOND, .lead_ns = 300 * MICROSECOND, .tai = {CLOCK_MONOTONIC, 0}};
    int64_t due_ns = launcher_align(&launcher, 4800 * MICROSECOND);

    CHECK_EQUAL(due_ns, 5700 * MICROSECOND + 1);
    for (int64_t error_ns = -100; error_ns <= 100; error_ns += 100) {
        launcher_plan(&launcher, due_ns + error_ns);
        CHECK_EQUAL(launcher_time(&launcher), 6 * MILLISECOND + 1);
    }
    launcher_plan(&launcher, due_ns + 200 * MICROSECOND); /* as after the clock was set */
    CHECK_EQUAL(launcher_time(&launcher), 7 * MILLISECOND + 1);
    launcher_sent(&launcher);
    CHECK(!launcher_dropped(&launcher, launcher_time(&launcher)));
}
