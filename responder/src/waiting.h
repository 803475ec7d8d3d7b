/*
 * How the timed thread waits, and the signals that end a wait.
 *
 * A reply is awaited in a plain blocking recv(): poll() would put a second system call and a timer
 * inside every round trip. An alarm, set before the request leaves, ends that wait in time for the
 * next slot. Signals are process-wide, so this is the one module with global state.
 */
#pragma once

#include "failure.h"

/* From here on SIGINT, SIGTERM and SIGHUP ask for a stop. */
bool wait_setup(struct error *error);
bool wait_stop_requested(void);

/* Sleeps until `spin_ns` before `due_ns`, then spins. Returns the time; early only on a stop. */
int64_t wait_until(int64_t due_ns, int64_t spin_ns);

/* Burns this much CPU time, so that being preempted makes it take longer, as real work does. */
void wait_work(int64_t work_ns);

/*
 * Names the descriptor whose blocking reads the alarm ends. The alarm makes it non-blocking, so a
 * read that starts just after the signal returns too. A stop request also rings the alarm.
 */
void alarm_watch(int fd);

/* For a descriptor that has no blocking read: waits until it is readable, or the alarm rings. */
void wait_readable(void);

/* Sets the alarm; no system call when it is already set to that time. */
void alarm_set(int64_t when_ns);

/* The same, but content with an alarm that is set earlier. */
void alarm_set_by(int64_t when_ns);

bool alarm_has_rung(void);
