/*
 * The floor: UDP round trips with nothing but the system calls. It checks nothing, and a lost
 * packet stalls it until its alarm ends it.
 *
 *   bare respond|ping block|spin ADDRESS PORT SIZE PERIOD_NS COUNT
 *
 * ping prints each round trip in nanoseconds, once it has them all.
 */
#include <arpa/inet.h>
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000
#define LIFETIME_S 30

static char packet[65536];

static int64_t now_ns(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * SECOND + time.tv_nsec;
}

static void respond(int fd, int flags)
{
    for (;;) {
        struct sockaddr_in sender;
        socklen_t length = sizeof(sender);
        ssize_t size = recvfrom(fd, packet, sizeof(packet), flags, (void *)&sender, &length);

        if (size >= 0)
            sendto(fd, packet, (size_t)size, 0, (void *)&sender, length);
    }
}

static void ping(int fd, int flags, size_t size, int64_t period_ns, size_t count)
{
    int64_t *times = malloc(count * sizeof(*times));
    int64_t due_ns = now_ns();

    if (!times)
        err(1, "malloc");
    prctl(PR_SET_TIMERSLACK, 1UL);
    for (size_t i = 0; i < count; i++) {
        /* Like the probe, it sends no burst to catch up. */
        while (due_ns < now_ns())
            due_ns += period_ns;
        if (!flags)
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                            &(struct timespec){due_ns / SECOND, due_ns % SECOND}, NULL);
        while (now_ns() < due_ns)
            continue;

        int64_t sent_ns = now_ns();

        send(fd, packet, size, 0);
        while (recv(fd, packet, sizeof(packet), flags) < 0)
            continue;
        times[i] = now_ns() - sent_ns;
    }
    for (size_t i = 0; i < count; i++)
        printf("%lld\n", (long long)times[i]);
    free(times);
}

int main(int argc, char *argv[])
{
    if (argc != 8)
        errx(2, "usage: bare respond|ping block|spin ADDRESS PORT SIZE PERIOD_NS COUNT");

    int client = strcmp(argv[1], "ping") == 0;
    int flags = strcmp(argv[2], "spin") == 0 ? MSG_DONTWAIT : 0;
    struct sockaddr_in server = {.sin_family = AF_INET,
                                 .sin_addr.s_addr = inet_addr(argv[3]),
                                 .sin_port = htons((uint16_t)strtol(argv[4], NULL, 10))};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);

    alarm(LIFETIME_S);
    if ((client ? connect : bind)(fd, (struct sockaddr *)&server, sizeof(server)) != 0)
        err(1, "%s port %s", argv[3], argv[4]);
    if (client)
        ping(fd, flags, strtoul(argv[5], NULL, 10), strtol(argv[6], NULL, 10),
             strtoul(argv[7], NULL, 10));
    else
        respond(fd, flags);
    return 0;
}
