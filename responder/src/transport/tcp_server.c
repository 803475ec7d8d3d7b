/*
 * TCP for respond. Nothing here waits on a single connection, so one that is idle, stops halfway
 * through a request or never reads its replies holds up only itself.
 */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "stream.h"

#define MAX_CONNECTIONS 16

/* When every place is taken, a connection that has been answered this recently keeps its own. */
#define PROTECTED_NS (10 * SECOND)

/* poll() misses a stop that came just before it, so it waits no longer than this. */
#define POLL_MS 1000

/* A spinning server reads the busy connection directly, and polls the rest once in this many. */
#define SPINS_PER_POLL 64

struct connection {
    struct stream stream;
    bool open;
    bool answered;
    int64_t active_ns; /* when it was accepted or last answered */
};

struct tcp_server {
    struct transport base;
    struct connection connections[MAX_CONNECTIONS];
    struct connection *current; /* the last one read; it alone may hold requests ready to answer */
    struct connection *busy;    /* the last one answered */
    size_t turn;
    unsigned spins;
};

static bool server_open(struct transport *transport, struct error *error)
{
    struct tcp_server *server = (struct tcp_server *)transport;

    server->current = server->busy = server->connections;
    if (!socket_open_ip(transport, SOCK_STREAM, error))
        return false;
    if (listen(transport->fd, SOMAXCONN) != 0 || fcntl(transport->fd, F_SETFL, O_NONBLOCK) != 0)
        return FAIL(error, "cannot listen on port %d: %s", (int)transport->port, strerror(errno));
    return true;
}

static void hang_up(struct connection *connection)
{
    if (connection->open)
        close(connection->stream.fd);
    connection->open = false;
}

static bool is_readable(const struct connection *connection)
{
    return connection->open && connection->stream.backlog_size == 0;
}

/* A free place, or else that of the connection with the weakest claim, or NULL. */
static struct connection *find_place(struct tcp_server *server)
{
    struct connection *weakest = server->connections;

    for (size_t i = 0; i < MAX_CONNECTIONS; i++) {
        struct connection *other = &server->connections[i];

        if (!other->open)
            return other;
        if (other->answered == weakest->answered ? other->active_ns < weakest->active_ns
                                                 : weakest->answered)
            weakest = other;
    }
    if (weakest->answered && clock_now_ns() - weakest->active_ns < PROTECTED_NS)
        return NULL;
    return weakest;
}

static enum receipt admit(struct tcp_server *server)
{
    const struct options *options = server->base.options;
    union address sender = {0};
    socklen_t size = sizeof(sender);
    struct error refusal = {0};
    int fd = accept4(server->base.fd, &sender.any, &size, SOCK_CLOEXEC);

    if (fd < 0)
        return datagram_failure();

    struct connection *place = find_place(server);

    /* TCP_NODELAY is inherited from the listener, but the priority is not on every kernel. */
    if (!place || !address_admits(&options->peer_address, &sender) ||
        !socket_prioritise(fd, options, &refusal) ||
        (server->base.stamps && !stamps_adopt(server->base.stamps, fd))) {
        close(fd);
        return RECEIPT_FOREIGN;
    }
    hang_up(place);
    stream_reset(&place->stream, &server->base, fd);
    place->open = true;
    place->answered = false;
    place->active_ns = clock_now_ns();
    return RECEIPT_NOTHING;
}

/* The end of a connection is not the end of the server. */
static enum receipt judge(struct connection *connection, enum receipt receipt)
{
    if (receipt == RECEIPT_CLOSED || receipt == RECEIPT_MALFORMED)
        hang_up(connection);
    return receipt == RECEIPT_CLOSED ? RECEIPT_NOTHING : receipt;
}

static enum receipt serve(struct tcp_server *server, struct connection *connection,
                          struct message *message)
{
    struct stream *stream = &connection->stream;

    server->current = connection;
    if (is_readable(connection))
        return judge(connection, stream_read(stream, false, message));
    return judge(connection, stream_flush(stream) ? RECEIPT_NOTHING : RECEIPT_CLOSED);
}

/* Serves one of those that are ready, each in its turn. */
static enum receipt poll_all(struct tcp_server *server, bool block, struct message *message)
{
    struct pollfd fds[1 + MAX_CONNECTIONS] = {{.fd = server->base.fd, .events = POLLIN}};
    struct connection *owners[1 + MAX_CONNECTIONS] = {NULL};
    size_t count = 1;

    for (size_t i = 0; i < MAX_CONNECTIONS; i++) {
        struct connection *connection = &server->connections[i];

        if (!connection->open)
            continue;
        fds[count].fd = connection->stream.fd;
        fds[count].events = is_readable(connection) ? POLLIN : POLLOUT;
        owners[count++] = connection;
    }
    if (poll(fds, count, block ? POLL_MS : 0) <= 0)
        return RECEIPT_NOTHING;
    do
        server->turn = (server->turn + 1) % count;
    while (!fds[server->turn].revents);
    if (!owners[server->turn])
        return admit(server);
    /* poll() reports a transmit stamp until it is read. */
    if (fds[server->turn].revents & POLLERR)
        socket_read_reports(&server->base, fds[server->turn].fd);
    return serve(server, owners[server->turn], message);
}

/* poll() ignores a socket's SO_BUSY_POLL, but each read that does not wait polls the NIC once. */
static bool is_busy_polling(const struct tcp_server *server)
{
    int64_t busy_poll_ns = server->base.options->busy_poll_ns;

    return busy_poll_ns != UNSET && clock_now_ns() - server->busy->active_ns < busy_poll_ns;
}

static enum receipt server_receive(struct transport *transport, bool block, struct message *message)
{
    struct tcp_server *server = (struct tcp_server *)transport;

    if (is_readable(server->current)) {
        enum receipt receipt = stream_next(&server->current->stream, message);

        if (receipt != RECEIPT_NOTHING)
            return judge(server->current, receipt);
    }
    block = block && !is_busy_polling(server);
    if (!block && is_readable(server->busy) && ++server->spins % SPINS_PER_POLL != 0)
        return serve(server, server->busy, message);
    return poll_all(server, block, message);
}

static bool server_send(struct transport *transport, const uint8_t *data, size_t size)
{
    struct tcp_server *server = (struct tcp_server *)transport;
    struct connection *connection = server->current;

    /* The bytes stay in place, since a connection with a backlog is not read. */
    connection->stream.backlog = data;
    connection->stream.backlog_size = size;
    if (!stream_flush(&connection->stream)) {
        hang_up(connection);
        return false;
    }
    stream_note_sent(&connection->stream, size);
    connection->answered = true;
    connection->active_ns = clock_now_ns();
    server->busy = connection;
    return true;
}

static void server_close(struct transport *transport)
{
    struct tcp_server *server = (struct tcp_server *)transport;

    for (size_t i = 0; i < MAX_CONNECTIONS; i++)
        hang_up(&server->connections[i]);
}

const struct transport_ops TCP_SERVER = {
    .size = sizeof(struct tcp_server),
    .open = server_open,
    .send = server_send,
    .receive = server_receive,
    .close = server_close,
};
