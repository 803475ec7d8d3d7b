#include <pthread.h>
#include <stdlib.h>

#include "check.h"
#include "json.h"
#include "ring.h"
#include "stats.h"

#define HANDED_OVER 200000

TEST(a_full_ring_refuses_and_keeps_what_it_has)
{
    struct ring ring;
    struct error error = {0};
    struct sample samples[8];

    CHECK(ring_open(&ring, 3, SAMPLE_PLAIN_BYTES, &error));
    for (int round = 0; round < 5; round++) {
        for (int64_t i = 0; i < 4; i++)
            CHECK_EQUAL(ring_push(&ring, &(struct sample){.sent_ns = i}), i < 3);
        CHECK_EQUAL(ring_pop(&ring, samples, LENGTH(samples)), 3);
        CHECK_EQUAL(samples[0].sent_ns, 0);
        CHECK_EQUAL(samples[2].sent_ns, 2);
    }
    ring_close(&ring);
}

static void *produce(void *ring)
{
    for (int64_t i = 0; i < HANDED_OVER; i++)
        while (!ring_push(ring, &(struct sample){.sent_ns = i, .received_ns = -i}))
            sched_yield();
    return NULL;
}

TEST(samples_cross_between_threads_whole_and_in_order)
{
    struct ring ring;
    struct error error = {0};
    pthread_t producer;

    CHECK(ring_open(&ring, 4099, SAMPLE_FULL_BYTES, &error));
    CHECK_EQUAL(pthread_create(&producer, NULL, produce, &ring), 0);
    for (int64_t next = 0; next < HANDED_OVER;) {
        struct sample samples[7];
        size_t count = ring_pop(&ring, samples, LENGTH(samples));

        for (size_t i = 0; i < count; i++, next++)
            CHECK(samples[i].sent_ns == next && samples[i].received_ns == -next);
        if (count == 0)
            sched_yield();
    }
    pthread_join(producer, NULL);
    ring_close(&ring);
}

static int compare(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

TEST(percentiles_are_within_half_a_percent_at_every_scale)
{
    static struct stats stats;
    static int64_t values[10000];

    for (size_t i = 0; i < LENGTH(values); i++) {
        values[i] = ((int64_t)random_below(1U << 30) << 32) >> random_below(63);
        stats_add_value(&stats, values[i]);
    }
    qsort(values, LENGTH(values), sizeof(values[0]), compare);
    CHECK_EQUAL(stats.min_ns, values[0]);
    CHECK_EQUAL(stats_percentile_ns(&stats, 100), values[LENGTH(values) - 1]);
    for (int percent = 1; percent < 100; percent++) {
        int64_t exact = values[percent * 100 - 1];

        CHECK(llabs(stats_percentile_ns(&stats, percent) - exact) <= exact / 200);
    }
}

TEST(json_stays_valid_whatever_a_text_holds)
{
    struct json json;

    json_begin(&json);
    json_string(&json, "a", "\"\\\n\u00e9\xff\xed\xa0\x80\xc3");
    json_begin_object(&json, "b");
    json_number(&json, "c", UNSET);
    json_microseconds(&json, "d", 12005);
    json_end(&json);
    json_end(&json);
    CHECK(strcmp(json.text,
                 "{\"a\":\"\\u0022\\u005c\\u000a\u00e9\\ufffd\\ufffd\\ufffd\\ufffd\\ufffd\","
                 "\"b\":{\"c\":null,\"d\":12.005}}") == 0);
}
