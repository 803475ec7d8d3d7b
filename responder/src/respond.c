/*
 * The echo loop. It answers well-formed requests only: with the very bytes that came, or for
 * EtherCAT with the frame as its devices leave it.
 */
#include <errno.h>
#include <string.h>

#include "clock.h"
#include "ethercat/devices.h"
#include "run.h"
#include "timing/stamps.h"
#include "waiting.h"

static bool reply(struct run *run, const uint8_t *data, size_t size, int64_t *sent_ns)
{
    run->tally.requests++;
    wait_work(run->options->work_ns);
    if (sent_ns)
        *sent_ns = clock_now_ns();
    if (!run->transport->ops->send(run->transport, data, size)) {
        run_note_network_error(run);
        return false;
    }
    run->tally.replies++;
    return true;
}

static void reply_and_log(struct run *run, const struct message *message,
                          const struct packet *packet)
{
    struct stamps *stamps = run->transport->stamps;
    struct sample sample = {.received_ns = clock_now_ns(),
                            .slots = 1,
                            .seq = packet->seq,
                            .nonce = (int64_t)packet->nonce};
    bool sent = reply(run, message->data, message->size, &sample.sent_ns);

    sample.outcome = sent ? OUTCOME_OK : OUTCOME_SKIPPED;
    if (!sent)
        sample.sent_ns = 0;
    if (sent && stamps) {
        sample.ticket = stamps_ticket(stamps);
        stamps_pair(stamps, sample.ticket);
        run_read_reports(run);
    }
    run_keep(run, &sample);
}

static void echo(struct run *run, enum receipt receipt, const struct message *message)
{
    struct packet packet;

    if (!run_screen(run, receipt, message, &packet))
        return;
    if (packet.spike_ns > 0) {
        spikes_notice_came(&run->spikes, &packet);
        return;
    }
    spikes_request_came(&run->spikes, packet.seq);
    if (run->recorder.running)
        reply_and_log(run, message, &packet);
    else
        reply(run, message->data, message->size, NULL);
    spikes_reply_went(&run->spikes, packet.seq);
}

static void play_devices(struct run *run, struct devices *devices, enum receipt receipt,
                         const struct message *message)
{
    struct frame frame;
    uint8_t bytes[FRAME_SIZE(ETHERCAT_MAX_DEVICES)];

    if (!run_screen_frame(run, receipt, message, &frame))
        return;
    /* This is a reply to a loop on this host. Answering it would bounce it for ever. */
    if (frame.working_counter != 0) {
        run->tally.foreign++;
        return;
    }
    devices_pass(devices, &frame);
    reply(run, bytes, frame_encode(bytes, &frame), NULL);
}

void respond(struct run *run)
{
    const struct options *options = run->options;
    struct devices devices = {.count = (int)options->devices};

    if ((options->output || options->timestamps != UNSET) &&
        !recorder_start(&run->recorder, options, 0, &run->error))
        return;

    struct transport *transport = transport_open(options, &run->error);

    run->transport = transport;
    if (!transport || !run_begin(run))
        return;
    if (options->duration_ns != UNSET)
        alarm_set(clock_now_ns() + options->duration_ns);

    while (!run_should_stop(run) && !alarm_has_rung()) {
        struct message message;
        enum receipt receipt =
            transport->ops->receive(transport, options->wait == WAIT_BLOCK, &message);

        if (receipt == RECEIPT_CLOSED) {
            error_set(&run->error, "%s is gone: %s", options->device_file, strerror(errno));
            return;
        }
        if (options->transport == TRANSPORT_ETHERCAT)
            play_devices(run, &devices, receipt, &message);
        else
            echo(run, receipt, &message);
    }
    run->interrupted = wait_stop_requested();
}
