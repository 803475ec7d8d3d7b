#include "spikes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "pages.h"

/* A notice must come within this many requests of its spike. */
#define REMEMBERED 16384

struct spike_exchange {
    int64_t seq;
    int64_t received_ns;
    int64_t sent_ns;
};

/* That of a request, so that an echo server that reads fixed sizes stays in step. */
static size_t notice_size(const struct options *options)
{
    return (size_t)max64(options->size, PACKET_NOTICE_SIZE);
}

bool spikes_open(struct spikes *spikes, const struct options *options, struct error *error)
{
    int fd = (int)options->spike_fd;

    if (options->spike_fd == UNSET)
        return true;
    /* A tracer that has fallen behind loses a line; it never holds up the timed thread. */
    if (fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK) != 0)
        return FAIL(error, "--spike-fd %d: %s", fd, strerror(errno));
    spikes->options = options;
    if (options->mode != MODE_RESPOND) {
        spikes->notice = pages_allocate(notice_size(options), error);
        return spikes->notice != NULL;
    }
    spikes->exchanges = pages_allocate(REMEMBERED * sizeof(*spikes->exchanges), error);
    return spikes->exchanges != NULL;
}

void spikes_close(struct spikes *spikes)
{
    free(spikes->notice);
    free(spikes->exchanges);
    *spikes = (struct spikes){0};
}

static void tell(const struct spikes *spikes, int64_t seq, int64_t delay_ns,
                 const struct sample *sample, int64_t told_ns)
{
    char line[256];
    int length = snprintf(line, sizeof(line),
                          "{\"seq\":%" PRId64 ",\"delay_ns\":%" PRId64 ",\"scheduled_ns\":%" PRId64
                          ",\"sent_ns\":%" PRId64 ",\"received_ns\":%" PRId64
                          ",\"told_ns\":%" PRId64 ",\"tid\":%ld}\n",
                          seq, delay_ns, sample->scheduled_ns, sample->sent_ns, sample->received_ns,
                          told_ns, syscall(SYS_gettid));

    if (write((int)spikes->options->spike_fd, line, (size_t)length) < 0)
        return;
}

static void send_notice(struct spikes *spikes, struct transport *transport, const uint8_t *request,
                        int64_t seq, int64_t delay_ns)
{
    struct packet notice;

    packet_decode(request, (size_t)transport->options->size, &notice);
    notice.length = notice_size(spikes->options);
    notice.seq = seq;
    notice.spike_ns = delay_ns;
    packet_encode(spikes->notice, &notice);
    transport->ops->send(transport, spikes->notice, notice.length);
}

void spikes_check(struct spikes *spikes, int64_t seq, const struct sample *sample, int64_t end_ns,
                  struct transport *transport, const uint8_t *request)
{
    int64_t delay_ns = end_ns - sample->scheduled_ns;

    if (!spikes->options || delay_ns <= spikes->options->spike_threshold_ns)
        return;
    /* One stall delays every slot that falls into it. Only a clearly worse one is news. */
    if (sample->scheduled_ns < spikes->last_end_ns &&
        delay_ns <= spikes->last_delay_ns + spikes->options->spike_threshold_ns)
        return;
    spikes->last_end_ns = end_ns;
    spikes->last_delay_ns = delay_ns;

    int64_t told_ns = clock_now_ns();

    if (transport && !transport_is_device(spikes->options->transport))
        send_notice(spikes, transport, request, seq, delay_ns);
    tell(spikes, seq, delay_ns, sample, told_ns);
}

void spikes_request_came(struct spikes *spikes, int64_t seq)
{
    if (spikes->exchanges)
        spikes->exchanges[seq % REMEMBERED] = (struct spike_exchange){seq, clock_now_ns(), 0};
}

void spikes_reply_went(struct spikes *spikes, int64_t seq)
{
    if (spikes->exchanges)
        spikes->exchanges[seq % REMEMBERED].sent_ns = clock_now_ns();
}

void spikes_notice_came(struct spikes *spikes, const struct packet *notice)
{
    if (!spikes->exchanges)
        return;

    const struct spike_exchange *exchange = &spikes->exchanges[notice->seq % REMEMBERED];
    struct sample sample = {0};

    if (exchange->seq == notice->seq)
        sample =
            (struct sample){.received_ns = exchange->received_ns, .sent_ns = exchange->sent_ns};
    tell(spikes, notice->seq, notice->spike_ns, &sample, clock_now_ns());
}
