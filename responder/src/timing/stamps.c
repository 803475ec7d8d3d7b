#include "stamps.h"

#include <stdlib.h>
#include <string.h>

#include "pages.h"
#include "transport/sockets.h"
#include "window.h"

/* The kernel starts to stamp arriving packets from a work queue, a moment after it is asked. */
static const struct timespec SETTLING = {.tv_nsec = 10 * MILLISECOND};

enum asking {
    ASK_ARRIVALS, /* which also restarts the numbering */
    ASK_NUMBERS,  /* of packets that are on their way out, but no new stamps */
    ASK_ALL,
};

static bool ask(const struct stamps *stamps, int fd, enum asking what)
{
    int flags = stamps->hardware ? SOF_TIMESTAMPING_RAW_HARDWARE | SOF_TIMESTAMPING_RX_HARDWARE
                                 : SOF_TIMESTAMPING_SOFTWARE | SOF_TIMESTAMPING_RX_SOFTWARE;

    if (what >= ASK_NUMBERS)
        flags |= SOF_TIMESTAMPING_OPT_ID | SOF_TIMESTAMPING_OPT_TSONLY;
    if (what == ASK_ALL)
        flags |= stamps->hardware ? SOF_TIMESTAMPING_TX_HARDWARE : SOF_TIMESTAMPING_TX_SOFTWARE;
    return socket_set(fd, SOL_SOCKET, SO_TIMESTAMPING, flags);
}

static bool set_up(struct stamps *stamps, const struct options *options, struct error *error)
{
    bool client = options->mode == MODE_PING;
    bool listens = !client && options->transport == TRANSPORT_TCP;
    int64_t span = client ? window_span(options->period_ns, options->timeout_ns) : 1;

    if (!ledger_open(&stamps->ledger, span, error))
        return false;
    if (stamps->hardware && !nic_open(&stamps->nic, stamps->fd, options->interface, error))
        return false;
    if (!ask(stamps, stamps->fd, listens ? ASK_ARRIVALS : ASK_ALL))
        return FAIL(error, "--timestamps: the kernel refuses SO_TIMESTAMPING: %s", strerror(errno));
    nanosleep(&SETTLING, NULL);
    offset_start(&stamps->offset, stamps->hardware ? nic_clock(&stamps->nic) : CLOCK_REALTIME);
    return true;
}

struct stamps *stamps_open(int fd, const struct options *options, struct error *error)
{
    struct stamps *stamps = pages_allocate(sizeof(*stamps), error);

    if (!stamps)
        return NULL;
    stamps->hardware = options->timestamps == STAMPS_HARDWARE;
    stamps->fd = stamps->last_sent.fd = fd;
    if (set_up(stamps, options, error))
        return stamps;
    stamps_close(stamps);
    return NULL;
}

void stamps_close(struct stamps *stamps)
{
    if (!stamps)
        return;
    nic_close(&stamps->nic);
    ledger_close(&stamps->ledger);
    free(stamps);
}

bool stamps_adopt(const struct stamps *stamps, int fd)
{
    return ask(stamps, fd, ASK_ALL);
}

void stamps_datagram_sent(struct stamps *stamps)
{
    if (stamps->paused_ns)
        return;
    stamps->last_sent.number = stamps->next_number++;
    stamps->in_flight = true;
}

/*
 * A failed send may or may not have used up a number, so the numbering has to start again. That
 * waits until the packets with the old numbers have left, and meanwhile no new one is stamped.
 */
void stamps_datagram_failed(struct stamps *stamps)
{
    if (stamps->paused_ns)
        return;
    stamps->paused_ns = clock_now_ns();
    ask(stamps, stamps->fd, ASK_NUMBERS);
}

void stamps_resume(struct stamps *stamps)
{
    if (!stamps->paused_ns ||
        (stamps->in_flight && clock_now_ns() - stamps->paused_ns < LEDGER_PATIENCE_NS))
        return;
    ask(stamps, stamps->fd, ASK_ARRIVALS);
    ask(stamps, stamps->fd, ASK_ALL);
    stamps->next_number = 0;
    stamps->in_flight = false;
    stamps->paused_ns = 0;
}

void stamps_stream_sent(struct stamps *stamps, int fd, uint32_t bytes_so_far)
{
    /* In a stream, a stamp names the last byte of its send. */
    stamps->last_sent = (struct packet_id){fd, bytes_so_far - 1};
}

static int64_t find_stamp_ns(const struct stamps *stamps, struct msghdr *header)
{
    struct timespec times[3];

    if (!socket_find_control(header, SOL_SOCKET, SO_TIMESTAMPING, times, sizeof(times)))
        return 0;

    const struct timespec *time = &times[stamps->hardware ? 2 : 0];

    return time->tv_sec * SECOND + time->tv_nsec;
}

void stamps_packet_came(struct stamps *stamps, struct msghdr *header)
{
    stamps->last_arrival_ns = find_stamp_ns(stamps, header);
}

void stamps_report_came(struct stamps *stamps, struct packet_id id, struct msghdr *header)
{
    struct stamp stamp = {find_stamp_ns(stamps, header), offset_update(&stamps->offset)};

    ledger_set_transmitted(&stamps->ledger, id, stamp);
    if (id.number == stamps->last_sent.number)
        stamps->in_flight = false;
}

int64_t stamps_ticket(struct stamps *stamps)
{
    struct packet_id unstamped = {.fd = -1};

    return ledger_enter(&stamps->ledger, stamps->paused_ns ? unstamped : stamps->last_sent);
}

void stamps_pair(struct stamps *stamps, int64_t ticket)
{
    struct stamp stamp = {stamps->last_arrival_ns, offset_update(&stamps->offset)};

    ledger_set_received(&stamps->ledger, ticket, stamp);
}
