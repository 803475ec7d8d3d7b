/*
 * The echo loop. It answers well-formed requests only: with the very bytes that came, or for
 * EtherCAT with the frame as its devices leave it.
 */
#include "clock.h"
#include "ethercat/devices.h"
#include "run.h"
#include "waiting.h"

static void reply(struct run *run, const uint8_t *data, size_t size)
{
    run->tally.requests++;
    wait_work(run->options->work_ns);
    if (run->transport->ops->send(run->transport, data, size))
        run->tally.replies++;
    else
        run_note_network_error(run);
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
    reply(run, message->data, message->size);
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
    reply(run, bytes, frame_encode(bytes, &frame));
}

void respond(struct run *run)
{
    const struct options *options = run->options;
    struct transport *transport = transport_open(options, &run->error);
    struct devices devices = {.count = (int)options->devices};

    run->transport = transport;
    if (!transport || !run_begin(run))
        return;
    if (options->duration_ns != UNSET)
        alarm_set(clock_now_ns() + options->duration_ns);

    while (!wait_stop_requested() && !alarm_has_rung()) {
        struct message message;
        enum receipt receipt =
            transport->ops->receive(transport, options->wait == WAIT_BLOCK, &message);

        if (options->transport == TRANSPORT_ETHERCAT)
            play_devices(run, &devices, receipt, &message);
        else
            echo(run, receipt, &message);
    }
    run->interrupted = wait_stop_requested();
}
