#include <net/if.h>

#include "check.h"

static int64_t duration(const char *text)
{
    int64_t ns;

    return parse_duration(text, &ns) ? ns : UNSET;
}

TEST(durations_are_exact)
{
    CHECK_EQUAL(duration("0"), 0);
    CHECK_EQUAL(duration("7ns"), 7);
    CHECK_EQUAL(duration("50us"), 50000);
    CHECK_EQUAL(duration("50 \u00b5s"), 50000);
    CHECK_EQUAL(duration("1.001ms"), 1001000);
    CHECK_EQUAL(duration("0.000000001000s"), 1);
    CHECK_EQUAL(duration("0.25m"), 15 * SECOND);
    CHECK_EQUAL(duration("1.5h"), 90 * MINUTE);
    CHECK_EQUAL(duration("1h30m"), 90 * MINUTE);
    CHECK_EQUAL(duration("1d 1min 0.5s"), DAY + MINUTE + 500 * MILLISECOND);
    CHECK_EQUAL(duration("1h30"), UNSET);
    CHECK_EQUAL(duration("30m1h"), UNSET);
}

TEST(doubtful_durations_are_refused)
{
    const char *texts[] = {"",
                           "5",
                           "ms",
                           "-1ms",
                           "1,5ms",
                           "1.5ns",
                           "1M",
                           "1e3us",
                           "1ms1",
                           "1..2s",
                           "9223372037s",
                           "9223372036.9s",
                           "99999999999999999999ns"};

    for (size_t i = 0; i < LENGTH(texts); i++)
        CHECK_EQUAL(duration(texts[i]), UNSET);
}

TEST(cpu_lists)
{
    const char *wrong[] = {"", "1,", ",1", "3-1", "1-", "1 2", "1024", "0-99999999999"};
    cpu_set_t cpus;

    CHECK(parse_cpu_list("0-2,5,1023", &cpus));
    CHECK_EQUAL(CPU_COUNT(&cpus), 5);
    CHECK(CPU_ISSET(2, &cpus) && CPU_ISSET(5, &cpus) && !CPU_ISSET(3, &cpus));
    for (size_t i = 0; i < LENGTH(wrong); i++)
        CHECK(!parse_cpu_list(wrong[i], &cpus));
}

TEST(mac_addresses)
{
    uint8_t mac[ETH_ALEN];

    CHECK(parse_mac("02-AB-cd-00-10-ff", mac));
    CHECK(memcmp(mac, "\x02\xab\xcd\x00\x10\xff", ETH_ALEN) == 0);
    CHECK(!parse_mac("02:ab:cd:00:10", mac));
    CHECK(!parse_mac("02:ab:cd:00:10:fg", mac));
    CHECK(!parse_mac("020ab:cd:00:10:ff", mac));
}

TEST(a_link_local_address_needs_a_scope)
{
    union address address;

    CHECK(address_parse("fe80::1", NULL, &address) != NULL);
    CHECK(address_parse("fe80::1%no-such", NULL, &address) != NULL);
    CHECK(address_parse("[fe80::1%lo]", NULL, &address) == NULL);
    CHECK_EQUAL(address.v6.sin6_scope_id, if_nametoindex("lo"));
    CHECK(address_parse("fe80::1", "lo", &address) == NULL);
    CHECK_EQUAL(address.v6.sin6_scope_id, if_nametoindex("lo"));
}

TEST(defaults_follow_the_other_flags)
{
    struct options options;
    struct error error;

    CHECK(parse_command("ping --peer ::1 --count 1 --period=5ms", &options, &error));
    CHECK_EQUAL(options.deadline_ns, 5 * MILLISECOND);
    CHECK_EQUAL(options.timeout_ns, SECOND);
    CHECK_EQUAL(address_port(&options.peer_address), 7447);
    CHECK(parse_command("ping --peer ::1 --count 1 --period 0 --timeout 3s", &options, &error));
    CHECK_EQUAL(options.deadline_ns, 3 * SECOND);
    CHECK(parse_command("ping --peer ::1 --count 1 --deadline 2s", &options, &error));
    CHECK_EQUAL(options.timeout_ns, 2 * SECOND);
}

TEST(the_nearest_flag_is_suggested)
{
    struct options options;
    struct error error;

    CHECK_EQUAL(edit_distance("kitten", "sitting"), 3);
    CHECK(!parse_command("cycle --lock_memory", &options, &error));
    CHECK(strstr(error.text, "Did you mean --lock-memory?") != NULL);
    CHECK(!parse_command("cycle --frobnicate", &options, &error));
    CHECK(strstr(error.text, "Did you mean") == NULL);
}
