/*
 * The request loop. Between a sample's two timestamps lie one send and, when blocking, one receive;
 * the alarm is set and old packets are cleared away before the first.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "pages.h"
#include "run.h"
#include "timing/launch.h"
#include "timing/stamps.h"
#include "waiting.h"
#include "window.h"

/* The most packets read in a row while a slot is due, so that a flood cannot stop the schedule. */
#define DRAIN_LIMIT 64

/* How long to listen on after the last reply, for its duplicates. */
#define LINGER_NS (20 * MILLISECOND)

/* One or two requests may be lost on a link that works, as while an address is resolved. */
#define FIRST_TRIES 3

struct pinger {
    struct run *run;
    const struct options *options;
    struct schedule *schedule;
    struct window window;
    uint8_t *request;
    int64_t spin_ns;
    int tries_left;     /* before --give-up starts to count; 0 once a reply has come */
    int64_t give_up_ns; /* NEVER before that, and after a reply */
    bool reports_due;   /* a request has left, and no reply has had its reports read */
    bool awaits_at_once;
    bool closed;
    int close_cause; /* errno */
};

struct arrival {
    enum receipt receipt;
    struct message message;
    int64_t received_ns;
    int cause; /* errno */
};

static void record(void *run, const struct sample *sample)
{
    run_record(run, sample);
}

static bool is_pending(const struct pinger *pinger)
{
    return window_expiry_ns(&pinger->window) != NEVER;
}

static void check_spike(struct pinger *pinger, int64_t seq, const struct sample *sample,
                        int64_t end_ns)
{
    struct run *run = pinger->run;

    if (seq >= pinger->schedule->first_seq)
        spikes_check(&run->spikes, seq, sample, end_ns, run->transport, pinger->request);
}

static void take_stamps(struct pinger *pinger, const struct sample *sample)
{
    struct stamps *stamps = pinger->run->transport->stamps;

    if (!stamps)
        return;
    stamps_pair(stamps, sample->ticket);
    run_read_reports(pinger->run);
    pinger->reports_due = false;
}

static void match_reply(struct pinger *pinger, int64_t seq, int64_t received_ns)
{
    struct tally *tally = &pinger->run->tally;
    bool recorded = seq >= pinger->schedule->first_seq;

    pinger->tries_left = 0;
    pinger->give_up_ns = NEVER;
    switch (window_match(&pinger->window, seq, received_ns)) {
    case REPLY_ACCEPTED:
        check_spike(pinger, seq, window_sample(&pinger->window, seq), received_ns);
        take_stamps(pinger, window_sample(&pinger->window, seq));
        window_retire(&pinger->window, received_ns);
        if (pinger->options->period_ns == 0)
            schedule_move(pinger->schedule, received_ns);
        break;
    case REPLY_DUPLICATE:
        tally->duplicates += recorded;
        break;
    case REPLY_STALE:
        tally->stale += recorded;
        break;
    case REPLY_UNASKED:
        tally->malformed++;
        break;
    }
}

static inline void await_arrival(struct transport *transport, bool block, struct arrival *arrival)
{
    arrival->receipt = transport->ops->receive(transport, block, &arrival->message);
    if (arrival->receipt == RECEIPT_NOTHING)
        return;
    arrival->received_ns = clock_now_ns();
    arrival->cause = errno;
}

/* False when there was no packet. */
static bool take(struct pinger *pinger, const struct arrival *arrival)
{
    struct run *run = pinger->run;
    struct packet packet;

    if (arrival->receipt == RECEIPT_NOTHING)
        return false;
    if (arrival->receipt == RECEIPT_CLOSED) {
        pinger->closed = true;
        pinger->close_cause = arrival->cause;
        return false;
    }
    errno = arrival->cause;
    /* A plain echo server returns notices too. */
    if (!run_screen(run, arrival->receipt, &arrival->message, &packet) || packet.spike_ns > 0)
        return true;
    if (packet.nonce != run->nonce)
        run->tally.foreign++;
    else if (packet.length != (size_t)pinger->options->size ||
             !packet_echoes(arrival->message.data, pinger->request, packet.length))
        run->tally.malformed++;
    else
        match_reply(pinger, packet.seq, arrival->received_ns);
    return true;
}

static bool receive(struct pinger *pinger, bool block)
{
    struct arrival arrival;

    await_arrival(pinger->run->transport, block, &arrival);
    return take(pinger, &arrival);
}

static void drain(struct pinger *pinger)
{
    for (int i = 0; i < DRAIN_LIMIT && receive(pinger, false); i++)
        continue;
}

/* Waits for one packet, at most until `end_ns`. */
static void listen_until(struct pinger *pinger, int64_t end_ns, int64_t now_ns)
{
    bool block = end_ns - now_ns > pinger->spin_ns;

    if (block)
        alarm_set_by(end_ns - pinger->spin_ns);
    /* Setting the alarm forgets that a stop has rung it. */
    if (!wait_stop_requested() || !schedule_is_open(pinger->schedule))
        receive(pinger, block);
}

/* Sets the alarm for the wait that will follow the next request. */
static void prepare_alarm(const struct pinger *pinger)
{
    const struct options *options = pinger->options;
    int64_t wait_ns = min64(options->period_ns ? options->period_ns : NEVER, options->timeout_ns);

    if (wait_ns > pinger->spin_ns)
        alarm_set(pinger->schedule->due_ns + wait_ns - pinger->spin_ns);
}

static void skip(struct pinger *pinger, int64_t slots)
{
    struct schedule *schedule = pinger->schedule;

    window_add_skipped(&pinger->window, sample_skipped(schedule->due_ns, slots),
                       pinger->options->period_ns);
    schedule_advance(schedule, slots);
}

static void skip_overdue(struct pinger *pinger, int64_t now_ns)
{
    struct schedule *schedule = pinger->schedule;

    for (int64_t slots; (slots = schedule_overdue(schedule, now_ns)) > 0;) {
        struct sample first = sample_skipped(schedule->due_ns, 1);

        check_spike(pinger, schedule->seq, &first, now_ns);
        skip(pinger, slots);
    }
}

/* A plain request's reply is awaited at once, so that no bookkeeping lies within its round trip. */
static bool send_request(struct pinger *pinger, int64_t sent_ns, struct arrival *reply)
{
    struct transport *transport = pinger->run->transport;

    if (transport->launcher)
        launcher_plan(transport->launcher, pinger->schedule->due_ns);

    bool sent = transport->ops->send(transport, pinger->request, (size_t)pinger->options->size);

    if (transport->launcher)
        launcher_sent(transport->launcher);
    if (!sent)
        return false;
    if (pinger->awaits_at_once)
        await_arrival(transport, true, reply);
    window_add_sent(&pinger->window, pinger->schedule->due_ns, sent_ns,
                    transport->stamps ? stamps_ticket(transport->stamps) : 0);
    pinger->reports_due = true;
    return true;
}

static void run_slot(struct pinger *pinger)
{
    const struct options *options = pinger->options;
    struct schedule *schedule = pinger->schedule;

    wait_work(options->work_ns);
    drain(pinger);
    if (pinger->closed)
        return;
    if (pinger->reports_due)
        run_read_reports(pinger->run);
    prepare_alarm(pinger);
    packet_set_seq(pinger->request, schedule->seq);

    struct arrival reply = {.receipt = RECEIPT_NOTHING};
    int64_t sent_ns = clock_now_ns();

    if (schedule_overdue(schedule, sent_ns) > 0) {
        skip_overdue(pinger, sent_ns);
        return;
    }
    if (send_request(pinger, sent_ns, &reply)) {
        schedule_advance(schedule, 1);
    } else {
        run_note_network_error(pinger->run);
        skip(pinger, 1);
    }
    if (pinger->tries_left > 0 && --pinger->tries_left == 0)
        pinger->give_up_ns = sent_ns + max64(options->give_up_ns, options->timeout_ns);
    /* Without a period the next slot is due at the timeout, unless a reply brings it forward. */
    if (options->period_ns == 0)
        schedule_move(schedule, sent_ns + options->timeout_ns + 1);
    take(pinger, &reply);
}

static void give_up(struct pinger *pinger)
{
    drain(pinger); /* We may have been stalled ourselves, with a reply waiting. */
    if (pinger->give_up_ns == NEVER)
        return;
    pinger->run->gave_up = true;
    pinger->schedule->cancelled = true;
    error_set(&pinger->run->error, "no reply came back, so the run was given up");
}

static void step(struct pinger *pinger)
{
    struct schedule *schedule = pinger->schedule;
    int64_t now_ns = clock_now_ns();

    window_retire(&pinger->window, now_ns);
    if (run_should_stop(pinger->run) && schedule_is_open(schedule)) {
        skip_overdue(pinger, now_ns);
        pinger->run->interrupted = wait_stop_requested();
        schedule->cancelled = true;
    }
    if (now_ns >= pinger->give_up_ns && schedule_is_open(schedule))
        give_up(pinger);

    int64_t due_ns = schedule_is_open(schedule) ? schedule->due_ns : NEVER;

    if (now_ns >= due_ns) {
        run_slot(pinger);
    } else if (is_pending(pinger)) {
        listen_until(pinger, min64(due_ns, window_expiry_ns(&pinger->window)), now_ns);
    } else if (due_ns != NEVER) {
        prepare_alarm(pinger);
        wait_until(due_ns, pinger->spin_ns);
    }
}

static void measure(struct pinger *pinger)
{
    while (is_pending(pinger) || schedule_is_open(pinger->schedule)) {
        step(pinger);
        if (pinger->closed) {
            error_set(&pinger->run->error, "the connection to %s was lost: %s",
                      pinger->options->peer,
                      pinger->close_cause ? strerror(pinger->close_cause) : "the peer closed it");
            window_retire(&pinger->window, NEVER);
            return;
        }
    }

    int64_t end_ns = clock_now_ns() + LINGER_NS;

    for (int64_t now_ns; !pinger->closed && (now_ns = clock_now_ns()) < end_ns;)
        listen_until(pinger, end_ns, now_ns);
    drain(pinger);
}

static bool prepare(struct pinger *pinger)
{
    struct run *run = pinger->run;
    const struct options *options = pinger->options;
    struct packet packet = {.length = (size_t)options->size, .nonce = run->nonce};

    pinger->request = pages_allocate(packet.length, &run->error);
    if (!pinger->request || !window_open(&pinger->window, options->period_ns, &run->error))
        return false;
    if (!recorder_start(&run->recorder, options,
                        window_span(options->period_ns, options->timeout_ns), &run->error))
        return false;
    run->transport = transport_open(options, &run->error);
    if (!run->transport)
        return false;
    pinger->awaits_at_once =
        !pinger->spin_ns && !run->transport->stamps && !run->transport->launcher;
    memcpy(packet.origin, run->transport->origin, sizeof(packet.origin));
    packet_encode(pinger->request, &packet);
    return true;
}

void ping(struct run *run)
{
    const struct options *options = run->options;
    struct pinger pinger = {
        .run = run,
        .options = options,
        .schedule = &run->schedule,
        .window = {.deadline_ns = options->deadline_ns,
                   .timeout_ns = options->timeout_ns,
                   .sink = record,
                   .context = run},
        .spin_ns = options->wait == WAIT_SPIN ? NEVER : options->spin_ns,
        .tries_left = options->give_up_ns ? FIRST_TRIES : 0,
        .give_up_ns = NEVER,
    };

    run->nonce = run_nonce();
    if (prepare(&pinger) && run_begin(run))
        measure(&pinger);
    window_close(&pinger.window);
    free(pinger.request);
}
