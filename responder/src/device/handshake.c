#include "handshake.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "waiting.h"

static void begin_turn(struct handshake *link, enum turn turn)
{
    link->turn = turn;
    link->turn_began_ns = clock_now_ns();
}

static bool may_ask(struct handshake *link)
{
    const struct signal_ops *signals = link->signals;

    if (link->turn != TURN_OURS &&
        clock_now_ns() - link->turn_began_ns > link->base.options->timeout_ns) {
        if (link->turn == TURN_WITHDRAWN)
            link->turn = TURN_OURS;
        else if (!signals->withdraw || signals->withdraw(link))
            begin_turn(link, TURN_WITHDRAWN);
        else
            return false;
    }
    if (link->turn == TURN_OURS && (!signals->is_at_rest || signals->is_at_rest(link)))
        return true;
    errno = EBUSY;
    return false;
}

bool handshake_send(struct transport *transport, const uint8_t *data, size_t size)
{
    struct handshake *link = (struct handshake *)transport;

    if (transport->options->mode == MODE_RESPOND)
        return link->signals->reply(link);
    if (!may_ask(link) || !link->signals->ask(link))
        return false;
    begin_turn(link, TURN_ASKED);
    memcpy(link->packet, data, size);
    link->size = size;
    return true;
}

/* Keeps the looks --poll apart. */
static bool is_time_to_look(struct handshake *link, bool block)
{
    int64_t now_ns = clock_now_ns();

    if (now_ns < link->next_look_ns) {
        struct timespec until = clock_timespec(link->next_look_ns);

        if (!block || alarm_has_rung() ||
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) != 0)
            return false;
        now_ns = clock_now_ns();
    }
    link->next_look_ns = now_ns + link->base.options->poll_ns;
    return true;
}

static enum receipt take_reply(struct handshake *link, bool is_signal)
{
    /* After a withdrawal, any event is the late reply. The window files it as stale. */
    bool answers = link->turn == TURN_WITHDRAWN || (link->turn == TURN_ASKED && is_signal);

    if (is_signal && link->signals->ping_replies && !link->signals->reply(link))
        return RECEIPT_ERROR;
    if (!answers)
        return RECEIPT_FOREIGN;
    link->turn = TURN_OURS;
    return RECEIPT_MESSAGE;
}

static enum receipt take_request(struct handshake *link, bool is_signal)
{
    if (!is_signal)
        return RECEIPT_FOREIGN;
    link->size = PACKET_HEADER_SIZE;
    packet_encode(link->packet, &(struct packet){.length = link->size, .seq = link->requests++});
    return RECEIPT_MESSAGE;
}

enum receipt handshake_receive(struct transport *transport, bool block, struct message *message)
{
    struct handshake *link = (struct handshake *)transport;
    bool polls = handshake_polls(link);
    struct sighting seen = {0};

    if (polls && !is_time_to_look(link, block))
        return RECEIPT_NOTHING;
    if (!link->signals->look(link, block && !polls, &seen))
        return RECEIPT_CLOSED;
    if (seen.events == 0)
        return RECEIPT_NOTHING;
    transport->merged += seen.events - 1;

    enum receipt receipt = transport->options->mode == MODE_RESPOND
                               ? take_request(link, seen.is_signal)
                               : take_reply(link, seen.is_signal);

    *message = (struct message){link->packet, link->size};
    return receipt;
}

ssize_t handshake_read(const struct handshake *link, bool block, void *buffer, size_t size)
{
    /* The descriptor's own O_NONBLOCK belongs to the alarm. */
    struct pollfd watch = {.fd = link->base.fd, .events = POLLIN};

    if (!block && poll(&watch, 1, 0) <= 0)
        return 0;

    ssize_t got = read(watch.fd, buffer, size);

    if (got < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : -1;
    errno = ENODEV;
    return got > 0 ? got : -1;
}
