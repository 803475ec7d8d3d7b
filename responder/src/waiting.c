#include "waiting.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "clock.h"

static volatile sig_atomic_t stop_requested;
static volatile sig_atomic_t rung;
static volatile sig_atomic_t watched_fd = -1;
static timer_t timer;
static int64_t alarm_ns = NEVER;

/* A stop clears this, so a sleep that starts just after the signal returns at once. */
static struct timespec sleep_end;

/* The alarm puts no open descriptor here, so a poll() that starts just after it returns too. */
static struct pollfd polled;

static void on_alarm(int number)
{
    int saved_errno = errno;

    (void)number;
    rung = 1;
    polled.fd = INT_MAX;
    if (watched_fd >= 0)
        fcntl(watched_fd, F_SETFL, O_NONBLOCK);
    errno = saved_errno;
}

static void on_stop(int number)
{
    stop_requested = 1;
    sleep_end.tv_sec = 0;
    on_alarm(number);
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    sigset_t only;

    sigaction(number, &action, NULL);
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
}

bool wait_setup(struct error *error)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM};

    handle(SIGALRM, on_alarm);
    handle(SIGINT, on_stop);
    handle(SIGTERM, on_stop);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* respect nohup */
        handle(SIGHUP, on_stop);
    /* A closed pipe or a file size limit should fail the write, which is then reported. */
    handle(SIGPIPE, SIG_IGN);
    handle(SIGXFSZ, SIG_IGN);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0)
        return FAIL(error, "cannot create a timer: %s. Check `ulimit -i`", strerror(errno));
    return true;
}

bool wait_stop_requested(void)
{
    return stop_requested;
}

int64_t wait_until(int64_t due_ns, int64_t spin_ns)
{
    int64_t now_ns = clock_now_ns();

    while (now_ns < due_ns && !stop_requested) {
        if (due_ns - now_ns > spin_ns) {
            sleep_end = clock_timespec(due_ns - spin_ns);
            atomic_signal_fence(memory_order_seq_cst);
            if (!stop_requested)
                clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &sleep_end, NULL);
        }
        now_ns = clock_now_ns();
    }
    return now_ns;
}

void wait_work(int64_t work_ns)
{
    if (work_ns == 0)
        return;

    int64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + work_ns;

    /* The CPU clock costs a system call, so spin on the cheap clock for what is still owed. */
    for (int64_t owed_ns = work_ns; owed_ns > 0;) {
        int64_t until_ns = clock_now_ns() + owed_ns;

        while (clock_now_ns() < until_ns)
            continue;
        owed_ns = end_ns - clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    }
}

void alarm_watch(int fd)
{
    watched_fd = fd;
}

void wait_readable(void)
{
    polled = (struct pollfd){.fd = watched_fd, .events = POLLIN};
    atomic_signal_fence(memory_order_seq_cst);
    if (!rung)
        poll(&polled, 1, -1);
}

void alarm_set(int64_t when_ns)
{
    struct itimerspec setting = {0};

    if (when_ns == alarm_ns && !rung)
        return;
    /* In this order, a signal in between leaves `rung` set, and the next call clears up. */
    if (rung) {
        rung = 0;
        fcntl(watched_fd, F_SETFL, 0);
    }
    if (when_ns != NEVER)
        setting.it_value = clock_timespec(when_ns);
    alarm_ns = when_ns;
    timer_settime(timer, TIMER_ABSTIME, &setting, NULL);
}

void alarm_set_by(int64_t when_ns)
{
    if (rung || when_ns < alarm_ns)
        alarm_set(when_ns);
}

bool alarm_has_rung(void)
{
    return rung;
}
