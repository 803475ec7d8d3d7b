#include "check.h"
#include "window.h"

#define PERIOD INT64_C(10)
#define START INT64_C(1000)
#define MOST_SLOTS 30000

struct fixture {
    struct window window;
    int64_t samples;
    int64_t slots;
    enum outcome outcomes[MOST_SLOTS];
};

static int64_t due(int64_t seq)
{
    return START + seq * PERIOD;
}

static void collect(void *context, const struct sample *sample)
{
    struct fixture *fixture = context;

    CHECK_EQUAL(sample->scheduled_ns, due(fixture->slots));
    for (int64_t i = 0; i < sample->slots && fixture->slots + i < MOST_SLOTS; i++)
        fixture->outcomes[fixture->slots + i] = sample->outcome;
    fixture->slots += sample->slots;
    fixture->samples++;
}

static struct window *open_window(struct fixture *fixture, int64_t deadline_ns, int64_t timeout_ns)
{
    struct error error = {0};

    memset(fixture, 0, sizeof(*fixture));
    fixture->window = (struct window){
        .deadline_ns = deadline_ns, .timeout_ns = timeout_ns, .sink = collect, .context = fixture};
    CHECK(window_open(&fixture->window, PERIOD, &error));
    return &fixture->window;
}

TEST(the_deadline_runs_from_the_slot_and_the_timeout_from_sending)
{
    struct fixture fixture;
    struct window *window = open_window(&fixture, 50, 100);

    for (int64_t seq = 0; seq < 4; seq++)
        window_add_sent(window, due(seq), due(seq) + 9, 0);
    CHECK_EQUAL(window_match(window, 0, due(0) + 50), REPLY_ACCEPTED);
    CHECK_EQUAL(window_match(window, 1, due(1) + 51), REPLY_ACCEPTED);
    CHECK_EQUAL(window_match(window, 2, due(2) + 109), REPLY_ACCEPTED);
    window_retire(window, due(3) + 109);
    CHECK_EQUAL(window_expiry_ns(window), due(3) + 110);
    CHECK_EQUAL(window_match(window, 3, due(3) + 110), REPLY_STALE);
    window_retire(window, due(3) + 110);
    CHECK_EQUAL(window_expiry_ns(window), NEVER);
    CHECK_EQUAL(fixture.outcomes[0], OUTCOME_OK);
    CHECK_EQUAL(fixture.outcomes[1], OUTCOME_LATE);
    CHECK_EQUAL(fixture.outcomes[2], OUTCOME_LATE);
    CHECK_EQUAL(fixture.outcomes[3], OUTCOME_LOST);
    window_close(window);
}

TEST(only_the_first_reply_to_a_sent_request_counts)
{
    struct fixture fixture;
    struct window *window = open_window(&fixture, 50, 100);

    window_add_sent(window, due(0), due(0), 0);
    window_add_skipped(window, sample_skipped(due(1), 1), PERIOD);
    CHECK_EQUAL(window_match(window, 1, due(2)), REPLY_UNASKED);
    CHECK_EQUAL(window_match(window, 2, due(2)), REPLY_UNASKED);
    CHECK_EQUAL(window_match(window, 0, due(2)), REPLY_ACCEPTED);
    CHECK_EQUAL(window_match(window, 0, due(2)), REPLY_DUPLICATE);
    window_retire(window, due(2));
    CHECK_EQUAL(window_match(window, 0, due(500)), REPLY_DUPLICATE);
    window_close(window);
}

TEST(a_stall_of_any_length_fits)
{
    struct fixture fixture;
    struct window *window = open_window(&fixture, 50, 100);
    int64_t stall = INT64_C(5000000000);

    window_add_sent(window, due(0), due(0), 0);
    window_add_skipped(window, sample_skipped(due(1), stall), PERIOD);
    CHECK_EQUAL(fixture.slots, 1 + stall);
    CHECK(fixture.samples <= window_span(PERIOD, 100));
    CHECK_EQUAL(fixture.outcomes[0], OUTCOME_LOST);
    CHECK_EQUAL(window_match(window, 0, due(stall + 1)), REPLY_STALE);
    CHECK_EQUAL(window_match(window, stall, due(stall + 1)), REPLY_UNASKED);
    window_close(window);
}

/* Slots meet random fates, with a timeout long enough to fill the window to its last entry. */
TEST(every_slot_leaves_once_in_order_with_its_fate)
{
    static enum outcome wanted[MOST_SLOTS];
    static int64_t sent_ns[MOST_SLOTS];
    const int64_t deadline_ns = 2000 * PERIOD;
    const int64_t timeout_ns = 5000 * PERIOD + 7;
    struct fixture fixture;
    struct window *window = open_window(&fixture, deadline_ns, timeout_ns);

    for (int64_t seq = 0; seq < MOST_SLOTS; seq++) {
        int64_t now_ns = due(seq) + random_below(PERIOD);
        int64_t answered = max64(seq - random_below(6000), 0);

        wanted[seq] = random_below(10) ? OUTCOME_LOST : OUTCOME_SKIPPED;
        sent_ns[seq] = now_ns;
        if (wanted[seq] == OUTCOME_SKIPPED)
            window_add_skipped(window, sample_skipped(due(seq), 1), PERIOD);
        else
            window_add_sent(window, due(seq), now_ns, 0);

        bool counts = wanted[answered] == OUTCOME_LOST && now_ns - sent_ns[answered] <= timeout_ns;

        CHECK_EQUAL(window_match(window, answered, now_ns) == REPLY_ACCEPTED, counts);
        if (counts)
            wanted[answered] = now_ns - due(answered) > deadline_ns ? OUTCOME_LATE : OUTCOME_OK;
    }
    window_retire(window, NEVER);
    CHECK_EQUAL(fixture.slots, MOST_SLOTS);
    CHECK(memcmp(fixture.outcomes, wanted, sizeof(wanted)) == 0);
    window_close(window);
}
