#include <errno.h>
#include <stdlib.h>

#include "check.h"
#include "device/handshake.h"
#include "device/spec.h"

#define PING "ping --count 1 --device-file /dev/xdma0_events_0 "

static bool is_refused(const char *command, const char *cause)
{
    struct options options;
    struct error error;

    return !parse_command(command, &options, &error) && strstr(error.text, cause);
}

TEST(lines_are_two_offsets)
{
    const char *wrong[] = {"", "4", "4,", ",4", "4,4", "4,5,6", "-1,2", "4:5", "4294967296,1"};
    struct lines lines;
    struct error error = {0};

    CHECK(spec_lines(" 017 , 0x1B ", &lines, &error));
    CHECK_EQUAL(lines.out, 17);
    CHECK_EQUAL(lines.in, 27);
    for (size_t i = 0; i < LENGTH(wrong); i++)
        CHECK(!spec_lines(wrong[i], &lines, &error));
}

TEST(registers_come_in_any_order)
{
    struct options options = {
        .mode = MODE_PING,
        .transport = TRANSPORT_UIO,
        .registers = "reply=100:0xFFFFFFFF, bar = 2, doorbell=0X60:0",
        .poll_ns = UNSET,
    };
    struct registers registers;
    struct error error = {0};

    CHECK(spec_registers(&options, &registers, &error));
    CHECK_EQUAL(registers.reply.offset, 100);
    CHECK_EQUAL(registers.reply.value, UINT32_MAX);
    CHECK(registers.doorbell.given && !registers.status.given);
    CHECK_EQUAL(registers.doorbell.offset, 0x60);
    CHECK_EQUAL(registers.bar, 2);
}

TEST(device_flags_that_do_not_fit_are_refused_with_the_cause)
{
    const char *cases[][2] = {
        {"ping --count 1 --peer ::1 --poll 5us", "need --transport gpio"},
        {"respond --transport gpio --lines 1,2", "needs --device-file"},
        {PING "--transport gpio", "needs --lines"},
        {PING "--transport gpio --lines 1,2 --peer ::1", "has no socket"},
        {PING "--transport gpio --lines 1,2 --poll 1ms", "shorter than --period"},
        {PING "--transport gpio --registers reply=0:1", "needs --transport uio"},
        {PING "--transport uio --lines 1,2", "needs --transport gpio"},
        {PING "--transport uio", "needs --registers"},
        {PING "--transport uio --registers doorbell=0:1", "needs reply="},
        {PING "--transport uio --registers reply=0:1", "needs doorbell="},
        {PING "--transport uio --registers reply=0", "reply takes two"},
        {PING "--transport uio --registers reply=0x:1", "reply takes two"},
        {PING "--transport uio --registers reply=0:1;doorbell=4:1", "reply takes two"},
        {PING "--transport uio --registers reply=6:1", "0x6 is no multiple of 4"},
        {PING "--transport uio --registers reply=0:1,reply=4:1", "twice"},
        {PING "--transport uio --registers reply=0:1,", "'' is none of"},
        {PING "--transport uio --registers bytes=8", "'bytes' is none of"},
        {PING "--transport uio --registers bar=6", "from 0 to 5"},
        {PING "--transport uio --registers reply=0:1,doorbell=4:1,map=0,bar=0", "not both"},
        {PING "--transport uio --registers reply=0:1,doorbell=4:1,status=8:0", "no bit"},
        {PING "--transport uio --registers reply=0:1,doorbell=4:1 --poll 5us", "needs status="},
        {PING "--transport xdma --registers reply=0:1,doorbell=4:1,bytes=6", "multiple of 4"},
        {"respond --transport uio --device-file x --registers reply=0:1,doorbell=4:1", "rings no"},
        {"respond --transport xdma --device-file /dev/xdma0 --registers reply=0:1", "event file"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++)
        if (!is_refused(cases[i][0], cases[i][1]))
            check_equal(0, 1, cases[i][0], __FILE__, __LINE__);
}

/* A device that shows what the test has planted, and counts what is done to it. */
struct bench {
    struct handshake link;
    struct options options;
    struct sighting planted;
    bool restless;
    int looks, asks, replies, withdrawals;
    int64_t seq; /* of the last message */
};

static bool look(struct handshake *link, bool block, struct sighting *seen)
{
    struct bench *bench = (struct bench *)link;

    (void)block;
    bench->looks++;
    *seen = bench->planted;
    return seen->events >= 0;
}

static bool ask(struct handshake *link)
{
    return ++((struct bench *)link)->asks;
}

static bool reply(struct handshake *link)
{
    return ++((struct bench *)link)->replies;
}

static bool withdraw(struct handshake *link)
{
    return ++((struct bench *)link)->withdrawals;
}

static bool is_at_rest(struct handshake *link)
{
    return !((struct bench *)link)->restless;
}

static struct bench *new_bench(enum mode mode)
{
    static const struct signal_ops signals = {look, ask, reply, is_at_rest, withdraw, true};
    static struct bench bench;

    memset(&bench, 0, sizeof(bench));
    bench.options = (struct options){.mode = mode, .timeout_ns = HOUR, .poll_ns = UNSET};
    bench.link.base.options = &bench.options;
    bench.link.signals = &signals;
    return &bench;
}

static bool request(struct bench *bench, int64_t seq)
{
    uint8_t bytes[PACKET_HEADER_SIZE];

    packet_encode(bytes, &(struct packet){.length = sizeof(bytes), .seq = seq});
    return handshake_send(&bench->link.base, bytes, sizeof(bytes));
}

static enum receipt show(struct bench *bench, int64_t events, bool is_signal)
{
    struct message message;
    struct packet packet = {.seq = UNSET};

    bench->planted = (struct sighting){events, is_signal};

    enum receipt receipt = handshake_receive(&bench->link.base, false, &message);

    if (receipt == RECEIPT_MESSAGE)
        CHECK_EQUAL(packet_decode(message.data, message.size, &packet), PACKET_WHOLE);
    bench->seq = packet.seq;
    return receipt;
}

static void pass_a_timeout(struct bench *bench)
{
    bench->link.turn_began_ns -= bench->options.timeout_ns + 1;
}

TEST(a_slow_reply_belongs_to_its_own_request)
{
    struct bench *bench = new_bench(MODE_PING);

    CHECK(request(bench, 7));
    CHECK_EQUAL(show(bench, 0, false), RECEIPT_NOTHING);
    CHECK(!request(bench, 8) && errno == EBUSY);
    CHECK_EQUAL(show(bench, 1, true), RECEIPT_MESSAGE);
    CHECK_EQUAL(bench->seq, 7);
    CHECK(request(bench, 9));
    CHECK_EQUAL(bench->asks, 2);
    CHECK_EQUAL(bench->replies, 1);
    CHECK_EQUAL(bench->withdrawals, 0);
}

TEST(a_lost_request_is_withdrawn_and_the_next_waits_another_timeout)
{
    struct bench *bench = new_bench(MODE_PING);

    CHECK(request(bench, 0));
    pass_a_timeout(bench);
    CHECK(!request(bench, 1));
    CHECK(!request(bench, 2));
    CHECK_EQUAL(bench->withdrawals, 1);
    pass_a_timeout(bench);
    CHECK(request(bench, 3));
    CHECK_EQUAL(show(bench, 1, true), RECEIPT_MESSAGE);
    CHECK_EQUAL(bench->seq, 3);
}

TEST(the_reply_to_a_withdrawn_request_is_not_the_next_ones)
{
    struct bench *bench = new_bench(MODE_PING);

    CHECK(request(bench, 0));
    pass_a_timeout(bench);
    CHECK(!request(bench, 1));
    bench->restless = true;
    CHECK_EQUAL(show(bench, 1, false), RECEIPT_MESSAGE);
    CHECK_EQUAL(bench->seq, 0);
    CHECK(!request(bench, 2));
    bench->restless = false;
    CHECK_EQUAL(show(bench, 1, true), RECEIPT_FOREIGN);
    CHECK(request(bench, 3));
}

TEST(events_that_answer_nothing_are_counted)
{
    struct bench *bench = new_bench(MODE_PING);

    CHECK_EQUAL(show(bench, 1, true), RECEIPT_FOREIGN);
    CHECK_EQUAL(bench->replies, 1); /* or the card would never interrupt again */
    CHECK(request(bench, 0));
    CHECK_EQUAL(show(bench, 2, false), RECEIPT_FOREIGN);
    CHECK_EQUAL(show(bench, 3, true), RECEIPT_MESSAGE);
    CHECK_EQUAL(bench->link.base.merged, 3);
    CHECK_EQUAL(show(bench, -1, false), RECEIPT_CLOSED);
}

TEST(a_responder_numbers_its_requests_and_counts_the_merged_ones)
{
    struct bench *bench = new_bench(MODE_RESPOND);

    CHECK_EQUAL(show(bench, 1, true), RECEIPT_MESSAGE);
    CHECK_EQUAL(show(bench, 2, false), RECEIPT_FOREIGN);
    CHECK_EQUAL(show(bench, 5, true), RECEIPT_MESSAGE);
    CHECK_EQUAL(bench->seq, 1);
    CHECK_EQUAL(bench->link.base.merged, 5);
    CHECK_EQUAL(bench->replies, 0);
    CHECK(request(bench, 1));
    CHECK_EQUAL(bench->replies, 1);
    CHECK_EQUAL(bench->asks, 0);
}

TEST(polling_looks_no_more_often_than_asked)
{
    struct bench *bench = new_bench(MODE_RESPOND);

    bench->options.poll_ns = HOUR;
    CHECK_EQUAL(show(bench, 0, false), RECEIPT_NOTHING);
    CHECK_EQUAL(show(bench, 1, true), RECEIPT_NOTHING);
    CHECK_EQUAL(bench->looks, 1);
    bench->link.next_look_ns -= HOUR;
    CHECK_EQUAL(show(bench, 1, true), RECEIPT_MESSAGE);
}
