#include "run.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "clock.h"
#include "realtime.h"
#include "report.h"
#include "timing/launch.h"
#include "timing/stamps.h"
#include "waiting.h"

/* The first slot is due this long after set-up, so that it too is reached by waiting. */
#define LEAD_IN_NS MILLISECOND

static bool create_file(struct run *run)
{
    struct json header;

    report_header(run, &header);
    return sample_file_create(&run->recorder.file, run->options, &header, &run->error);
}

static bool announce(struct run *run)
{
    int fd = (int)run->options->ready_fd;
    struct json observed;

    report_observed(run, &observed);
    if (dprintf(fd, "%s\n", observed.text) < 0)
        return FAIL(&run->error, "--ready-fd %d: %s", fd, strerror(errno));
    if (fd > STDERR_FILENO)
        close(fd);
    return true;
}

static int64_t first_slot_ns(const struct run *run)
{
    struct launcher *launcher = run->transport ? run->transport->launcher : NULL;
    int64_t earliest_ns = clock_now_ns() + LEAD_IN_NS;

    return launcher ? launcher_align(launcher, earliest_ns) : earliest_ns;
}

bool run_begin(struct run *run)
{
    const struct options *options = run->options;

    /* The file comes after everything that can be refused, so a refusal leaves an old one intact.
     */
    if (!spikes_open(&run->spikes, options, &run->error) || !realtime_apply(options, &run->error))
        return false;
    if (options->output && !create_file(run))
        return false;
    if (options->ready_fd != UNSET && !announce(run))
        return false;
    if (run->transport)
        alarm_watch(run->transport->fd);
    schedule_start(&run->schedule, options, first_slot_ns(run));
    run->started = true;
    return true;
}

uint64_t run_nonce(void)
{
    uint64_t nonce;

    /* Early in a boot there is no entropy yet. This still tells one run from the next. */
    if (getrandom(&nonce, sizeof(nonce), GRND_NONBLOCK) != sizeof(nonce))
        nonce = (uint64_t)clock_read_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
    return nonce & INT64_MAX; /* the same number in JSON and in a signed column */
}

bool run_should_stop(const struct run *run)
{
    return wait_stop_requested() || recorder_has_failed(&run->recorder);
}

void run_record(struct run *run, const struct sample *sample)
{
    if (sample->scheduled_ns >= run->schedule.first_ns)
        run_keep(run, sample);
}

static void record_stamped(struct run *run, int64_t now_ns)
{
    for (struct sample sample; ledger_pop(&run->transport->stamps->ledger, now_ns, &sample);)
        recorder_add(&run->recorder, &sample);
}

void run_keep(struct run *run, const struct sample *sample)
{
    if (run->options->timestamps == UNSET) {
        recorder_add(&run->recorder, sample);
        return;
    }
    ledger_push(&run->transport->stamps->ledger, sample);
    record_stamped(run, clock_now_ns());
}

void run_read_reports(struct run *run)
{
    transport_read_reports(run->transport);
    if (run->transport->stamps)
        record_stamped(run, clock_now_ns());
}

void run_note_network_error(struct run *run)
{
    run->tally.network_errors++;
    run->tally.last_network_error = errno;
}

static void count_dropped(struct run *run, enum receipt receipt)
{
    if (receipt == RECEIPT_FOREIGN)
        run->tally.foreign++;
    else if (receipt == RECEIPT_MALFORMED)
        run->tally.malformed++;
    else if (receipt == RECEIPT_ERROR)
        run_note_network_error(run);
}

bool run_screen(struct run *run, enum receipt receipt, const struct message *message,
                struct packet *packet)
{
    if (receipt == RECEIPT_MESSAGE) {
        enum packet_status status = packet_decode(message->data, message->size, packet);

        if (status == PACKET_WHOLE && packet->length == message->size)
            return true;
        receipt = status == PACKET_FOREIGN ? RECEIPT_FOREIGN : RECEIPT_MALFORMED;
    }
    count_dropped(run, receipt);
    return false;
}

bool run_screen_frame(struct run *run, enum receipt receipt, const struct message *message,
                      struct frame *frame)
{
    if (receipt == RECEIPT_MESSAGE) {
        enum frame_status status = frame_decode(message->data, message->size, frame);

        if (status == FRAME_VALID)
            return true;
        receipt = status == FRAME_FOREIGN ? RECEIPT_FOREIGN : RECEIPT_MALFORMED;
    }
    count_dropped(run, receipt);
    return false;
}

static void read_last_reports(struct run *run)
{
    transport_read_reports(run->transport);
    if (run->transport->stamps)
        record_stamped(run, NEVER);
    run->tally.missed_launches = run->transport->missed_launches;
    run->tally.merged = run->transport->merged;
}

void run_end(struct run *run)
{
    struct json summary;

    if (run->started)
        alarm_set(NEVER);
    alarm_watch(-1);
    if (run->transport)
        read_last_reports(run);
    transport_close(run->transport);
    run->transport = NULL;
    spikes_close(&run->spikes);
    recorder_stop(&run->recorder, &run->error);
    report_summary(run, &summary);
    sample_file_finish(&run->recorder.file, &summary, &run->error);
}
