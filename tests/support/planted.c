/*
 * A control loop that knows nothing of jitterlab, with faults that take turns to stall it.
 *
 *     planted nanosleep|timerfd|socket PERIOD_US SECONDS [FAULT...]
 *
 * At its end it prints when each fault began, and how many cycles it ran. All its threads are on
 * the last CPU. Without the right to real-time priorities, they go without. With INHERIT in
 * its environment, its lock inherits priorities.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)
#define STALL_NS (SECOND / 10)
#define FIRST_FAULT_NS (4 * SECOND)
#define BETWEEN_FAULTS_NS (3 * SECOND / 2)
#define PAGE ((size_t)4096)
#define TABLE_PAGES ((size_t)4096)
#define MOST_FAULTS 1000

static int64_t period_ns;
static int link_fd, timer_fd, table_fd, state_fd;
static sem_t hog_turn, holder_turn, middle_turn;
static pthread_mutex_t settings = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool inverted, packet_held;

static int64_t now_ns(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static struct timespec as_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / SECOND, .tv_nsec = ns % SECOND};
}

static void sleep_until(int64_t ns)
{
    struct timespec time = as_timespec(ns);

    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static void need(bool done, const char *what)
{
    if (!done) {
        perror(what);
        abort();
    }
}

/* Reading the clock may be a system call, so most of the time goes elsewhere. */
static void compute(int64_t ns)
{
    for (int64_t end_ns = now_ns() + ns; now_ns() < end_ns;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static void become(const char *name, int priority)
{
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET((size_t)sysconf(_SC_NPROCESSORS_ONLN) - 1, &cpus);
    pthread_setaffinity_np(pthread_self(), sizeof(cpus), &cpus);
    pthread_setname_np(pthread_self(), name);
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){priority});
}

static void *hog(void *unused)
{
    for (become("hog", 90); sem_wait(&hog_turn) == 0; compute(STALL_NS))
        sleep_until(now_ns() + period_ns / 2);
    return unused;
}

static void *middle(void *unused)
{
    for (become("middle", 50); sem_wait(&middle_turn) == 0;)
        compute(STALL_NS + period_ns);
    return unused;
}

static void *holder(void *unused)
{
    for (become("holder", 10); sem_wait(&holder_turn) == 0;) {
        pthread_mutex_lock(&settings);
        if (inverted)
            sem_post(&middle_turn);
        else
            compute(STALL_NS + period_ns);
        pthread_mutex_unlock(&settings);
    }
    return unused;
}

static void *sender(void *unused)
{
    become("sender", 85);
    for (int64_t due_ns = now_ns(); send(link_fd, "", 1, 0) == 1; sleep_until(due_ns))
        due_ns +=
            period_ns * (1 + (atomic_exchange(&packet_held, false) ? STALL_NS / period_ns : 0));
    return unused;
}

static void look_up_table(void)
{
    volatile char *table = mmap(NULL, TABLE_PAGES * PAGE, PROT_READ, MAP_SHARED, table_fd, 0);
    int64_t end_ns = now_ns() + STALL_NS;

    need(table != MAP_FAILED && madvise((void *)table, TABLE_PAGES * PAGE, MADV_RANDOM) == 0,
         "map");
    for (size_t page = 0; page < TABLE_PAGES && (page % 16 || now_ns() < end_ns); page++)
        (void)table[page * PAGE];
    munmap((void *)table, TABLE_PAGES * PAGE);
    posix_fadvise(table_fd, 0, 0, POSIX_FADV_DONTNEED);
}

static void write_record(void)
{
    static const char record[PAGE];

    need(write(state_fd, record, PAGE) > 0 && fsync(state_fd) == 0, "write");
}

static void save_state(void)
{
    for (int64_t end_ns = now_ns() + STALL_NS; now_ns() < end_ns;)
        write_record();
}

static void read_settings(void)
{
    pthread_mutex_lock(&settings);
    pthread_mutex_unlock(&settings);
}

static void plant(const char *fault)
{
    inverted = strcmp(fault, "inversion") == 0;
    if (strcmp(fault, "hog") == 0)
        sem_post(&hog_turn);
    else if (strcmp(fault, "overrun") == 0)
        compute(STALL_NS);
    else if (strcmp(fault, "fault") == 0)
        look_up_table();
    else if (inverted || strcmp(fault, "lock") == 0)
        sem_post(&holder_turn);
    else if (strcmp(fault, "write") == 0)
        save_state();
    else if (strcmp(fault, "packet") == 0)
        packet_held = true;
    else if (strcmp(fault, "hang") == 0)
        sleep(60);
    else
        abort();
}

static void start(void *(*work)(void *))
{
    pthread_t thread;

    need(pthread_create(&thread, NULL, work, NULL) == 0, "thread");
}

static void prepare_faults(void)
{
    static const char page[PAGE] = "table";
    pthread_mutexattr_t kind;

    table_fd = open("/var/tmp", O_TMPFILE | O_RDWR, 0600);
    state_fd = open("/var/tmp", O_TMPFILE | O_RDWR, 0600);
    for (size_t i = 0; i < TABLE_PAGES; i++)
        need(write(table_fd, page, PAGE) > 0, "table");
    fsync(table_fd);
    posix_fadvise(table_fd, 0, 0, POSIX_FADV_DONTNEED);
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setprotocol(&kind, getenv("INHERIT") ? PTHREAD_PRIO_INHERIT : 0);
    pthread_mutex_init(&settings, &kind);
    sem_init(&hog_turn, 0, 0);
    sem_init(&holder_turn, 0, 0);
    sem_init(&middle_turn, 0, 0);
    start(hog);
    start(holder);
    start(middle);
}

static void prepare_wait(const char *way)
{
    struct sockaddr_in self = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *address = (struct sockaddr *)&self;
    socklen_t size = sizeof(self);

    if (strcmp(way, "timerfd") == 0) {
        struct itimerspec ticks = {as_timespec(period_ns), as_timespec(period_ns)};

        timer_fd = timerfd_create(CLOCK_MONOTONIC, 0);
        need(timerfd_settime(timer_fd, 0, &ticks, NULL) == 0, "timerfd");
    } else if (strcmp(way, "socket") == 0) {
        link_fd = socket(AF_INET, SOCK_DGRAM, 0);
        need(link_fd >= 0 && bind(link_fd, address, size) == 0 &&
                 getsockname(link_fd, address, &size) == 0 && connect(link_fd, address, size) == 0,
             "socket");
        start(sender);
    }
}

static void await_cycle(int64_t *due_ns)
{
    uint64_t word;

    if (timer_fd) {
        need(read(timer_fd, &word, sizeof(word)) > 0, "read");
    } else if (link_fd) {
        need(recv(link_fd, &word, sizeof(word), 0) > 0, "recv");
    } else {
        *due_ns += period_ns;
        sleep_until(*due_ns);
    }
}

int main(int argc, char *argv[])
{
    static int64_t planted_ns[MOST_FAULTS];
    int faults = argc - 4;
    int planted = 0;
    int64_t cycles = 0;

    need(faults >= 0, "usage");
    period_ns = 1000 * strtol(argv[2], NULL, 10);
    if (faults)
        prepare_faults();
    prepare_wait(argv[1]);
    become("control", 80);

    int64_t began_ns = now_ns();
    int64_t end_ns = began_ns + SECOND * strtol(argv[3], NULL, 10);

    for (int64_t due_ns = began_ns, next_ns = began_ns + FIRST_FAULT_NS; now_ns() < end_ns;) {
        await_cycle(&due_ns);
        cycles++;
        read_settings();
        if (faults && planted < MOST_FAULTS && now_ns() > next_ns && next_ns + SECOND < end_ns) {
            planted_ns[planted] = now_ns();
            plant(argv[4 + planted++ % faults]);
            next_ns += BETWEEN_FAULTS_NS;
        }
    }
    for (int i = 0; i < planted; i++)
        printf("planted %s %" PRId64 "\n", argv[4 + i % faults], planted_ns[i]);
    printf("cycles %" PRId64 "\n", cycles);
    return EXIT_SUCCESS;
}
