/*
 * The periodic loop. A wake-up always belongs to the slot that was waited for, however late it
 * comes: crediting it to a newer slot would cap every latency at one period.
 */
#include "clock.h"
#include "ethercat/exchange.h"
#include "run.h"
#include "waiting.h"

/* `exchange` is NULL in a loop without EtherCAT. */
static void record(struct run *run, struct exchange *exchange, const struct sample *sample)
{
    if (exchange)
        exchange_record(exchange, sample);
    else
        run_record(run, sample);
}

static void skip_overdue(struct run *run, struct exchange *exchange, int64_t now_ns)
{
    struct schedule *schedule = &run->schedule;

    for (int64_t slots; (slots = schedule_overdue(schedule, now_ns)) > 0;) {
        struct sample skipped = sample_skipped(schedule->due_ns, slots);

        record(run, exchange, &skipped);
        schedule_advance(schedule, slots);
    }
}

static void run_slot(struct run *run, struct exchange *exchange, int64_t woke_ns)
{
    const struct options *options = run->options;
    struct schedule *schedule = &run->schedule;
    struct sample sample = {.scheduled_ns = schedule->due_ns, .sent_ns = woke_ns, .slots = 1};
    struct sample unsent = sample_skipped(schedule->due_ns, 1);
    bool sent = !exchange || exchange_cycle(exchange);

    wait_work(options->work_ns);
    sample_complete(&sample, clock_now_ns(), options->deadline_ns);
    if (schedule->seq >= schedule->first_seq)
        spikes_check(&run->spikes, schedule->seq, &sample, sample.received_ns, NULL, NULL);
    record(run, exchange, sent ? &sample : &unsent);
    schedule_advance(schedule, 1);
    if (options->sleep == SLEEP_RELATIVE) {
        /* Every slot that fell due during the sleep is gone, and the schedule restarts from here.
         */
        skip_overdue(run, exchange, woke_ns + options->period_ns);
        schedule_move(schedule, woke_ns + options->period_ns);
    }
    skip_overdue(run, exchange, sample.received_ns);
}

static void measure(struct run *run, struct exchange *exchange)
{
    const struct options *options = run->options;
    struct schedule *schedule = &run->schedule;
    int64_t spin_ns = options->wait == WAIT_SPIN ? NEVER : options->spin_ns;

    while (schedule_is_open(schedule) && !run_should_stop(run)) {
        int64_t woke_ns = wait_until(schedule->due_ns, spin_ns);

        if (woke_ns >= schedule->due_ns)
            run_slot(run, exchange, woke_ns);
    }
    run->interrupted = schedule_is_open(schedule) && wait_stop_requested();
}

void cycle(struct run *run)
{
    struct exchange *exchange = NULL;

    if (!recorder_start(&run->recorder, run->options, 0, &run->error))
        return;
    if (run->options->transport == TRANSPORT_ETHERCAT) {
        exchange = exchange_open(run);
        if (!exchange)
            return;
    }
    if (run_begin(run))
        measure(run, exchange);
    if (exchange)
        exchange_close(exchange);
}
