#include "options.h"

#include <fcntl.h>
#include <net/if.h>
#include <string.h>

#include "device/spec.h"
#include "ethercat/frame.h"
#include "flags.h"
#include "window.h"

#define DEFAULT_PORT 7447

/* A 4096-byte frame, less the kernel's headroom and the Ethernet header. */
#define XDP_MAX_SIZE 3826

const char *const MODE_NAMES[] = {"respond", "ping", "cycle", "noise", NULL};
const char *const TRANSPORT_NAMES[] = {"udp", "tcp",  "raw", "ethercat", "gpio",
                                       "uio", "xdma", "xdp", "icmp",     NULL};
const char *const WAIT_NAMES[] = {"block", "spin", NULL};
const char *const STAMP_NAMES[] = {"software", "hardware", NULL};
const char *const XDP_MODE_NAMES[] = {"native", "generic", "zero-copy", NULL};
const char *const SLEEP_NAMES[] = {"absolute", "relative", NULL};

static const struct options DEFAULTS = {
    .mode = MODE_NONE,
    .transport = UNSET,
    .port = UNSET,
    .size = 64,
    .devices = UNSET,
    .readers = UNSET,
    .timestamps = UNSET,
    .txtime_ns = UNSET,
    .busy_poll_ns = UNSET,
    .xdp_mode = UNSET,
    .xdp_queue = UNSET,
    .period_ns = MILLISECOND,
    .count = UNSET,
    .duration_ns = UNSET,
    .deadline_ns = UNSET,
    .timeout_ns = UNSET,
    .cpu = UNSET,
    .priority = UNSET,
    .socket_priority = UNSET,
    .cpu_dma_latency_ns = UNSET,
    .poll_ns = UNSET,
    .ready_fd = UNSET,
    .spike_fd = UNSET,
    .spike_threshold_ns = UNSET,
};

static bool read_mode(struct options *options, const char *word, struct error *error)
{
    options->help = !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
    options->version = !strcmp(word, "--version");
    if (options->help || options->version)
        return true;
    for (enum mode mode = 0; mode < MODE_NONE; mode++) {
        if (strcmp(word, MODE_NAMES[mode]) == 0) {
            options->mode = mode;
            return true;
        }
    }
    return FAIL(error, "unknown mode '%s': the first word is respond, ping, cycle or noise", word);
}

static bool settle_raw(struct options *options, struct error *error)
{
    const char *name = TRANSPORT_NAMES[options->transport];

    if (!options->interface)
        return FAIL(error, "--transport %s needs --interface", name);
    if (options->bind || options->port != UNSET)
        return FAIL(error, "--transport %s has no IP address or port: drop --bind and --port",
                    name);
    if (!options->peer)
        return true;
    if (!parse_mac(options->peer, options->peer_mac))
        return FAIL(error, "--peer '%s': %s needs a MAC address such as 02:00:00:00:00:01",
                    options->peer, name);
    if (options->peer_mac[0] & 1)
        return FAIL(error, "--peer '%s' is a group address: give one host's", options->peer);
    return true;
}

static bool read_address(const char *flag, const char *text, const char *interface,
                         union address *address, struct error *error)
{
    const char *problem = text ? address_parse(text, interface, address) : NULL;

    return !problem || FAIL(error, "%s '%s': %s", flag, text, problem);
}

static bool settle_ip(struct options *options, struct error *error)
{
    union address *peer = &options->peer_address;
    union address *local = &options->bind_address;

    if (options->mode == MODE_RESPOND && !options->bind)
        return FAIL(error, "respond needs --bind ADDR (0.0.0.0 or :: listens everywhere)");
    if (!read_address("--peer", options->peer, options->interface, peer, error) ||
        !read_address("--bind", options->bind, options->interface, local, error))
        return false;
    if (options->peer && address_is_wildcard(peer))
        return FAIL(error, "--peer '%s' names no host", options->peer);
    if (options->peer && options->bind && peer->any.sa_family != local->any.sa_family)
        return FAIL(error, "--peer and --bind must both be IPv4 or both be IPv6");
    if (options->transport == TRANSPORT_ICMP)
        return options->port == UNSET || FAIL(error, "--transport icmp has no port: drop --port");
    if (options->port == UNSET)
        options->port = DEFAULT_PORT;
    address_set_port(options->mode == MODE_PING ? peer : local, (uint16_t)options->port);
    return true;
}

static bool settle_ethercat(struct options *options, struct error *error)
{
    if (options->mode == MODE_PING)
        return FAIL(error, "--transport ethercat is for cycle and respond, not for ping");
    options->devices = max64(options->devices, 1);
    options->readers = max64(options->readers, 0);
    options->size = (int64_t)FRAME_SIZE(options->devices);
    return true;
}

static bool settle_xdp(struct options *options, struct error *error)
{
    if (options->transport != TRANSPORT_XDP)
        return (options->xdp_mode == UNSET && options->xdp_queue == UNSET) ||
               FAIL(error, "--xdp-mode and --xdp-queue need --transport xdp");
    if (!WITH_XDP)
        return FAIL(error, "--transport xdp: this probe was built without it. Install libxdp-dev "
                           "and libbpf-dev, then run `make XDP=1`");
    if (options->size > XDP_MAX_SIZE)
        return FAIL(error, "--transport xdp carries a --size of at most %d", XDP_MAX_SIZE);
    if (options->xdp_mode == UNSET)
        options->xdp_mode = XDP_MODE_NATIVE;
    options->xdp_queue = max64(options->xdp_queue, 0);
    return true;
}

static bool settle_transport(struct options *options, struct error *error)
{
    if (options->transport == TRANSPORT_ETHERCAT)
        return settle_ethercat(options, error);
    if (options->devices != UNSET || options->readers != UNSET)
        return FAIL(error, "--devices and --readers need --transport ethercat");
    if (options->mode == MODE_CYCLE) {
        if (options->transport != UNSET)
            return FAIL(error, "cycle's only --transport is ethercat");
        return !(options->peer || options->interface) ||
               FAIL(error, "in cycle, --peer and --interface need --transport ethercat");
    }
    if (options->mode == MODE_RESPOND && options->transport == TRANSPORT_ICMP)
        return FAIL(error, "--transport icmp needs no responder: the peer's kernel answers");
    if (options->transport == UNSET)
        options->transport = TRANSPORT_UDP;
    return true;
}

static bool settle_link(struct options *options, struct error *error)
{
    if (options->mode != MODE_RESPOND && !options->peer)
        return FAIL(error, "%s needs --peer ADDR", MODE_NAMES[options->mode]);
    if (options->interface && strlen(options->interface) >= IF_NAMESIZE)
        return FAIL(error, "--interface '%s': too long for an interface", options->interface);
    if (options->transport == TRANSPORT_RAW || options->transport == TRANSPORT_XDP ||
        options->transport == TRANSPORT_ETHERCAT)
        return settle_raw(options, error);
    return settle_ip(options, error);
}

static bool settle_ping_timing(struct options *options, struct error *error)
{
    if (options->timeout_ns == UNSET)
        options->timeout_ns = max64(SECOND, options->deadline_ns);
    if (options->txtime_ns >= options->timeout_ns)
        return FAIL(error, "--txtime must be shorter than --timeout, or every request is lost");
    if (options->period_ns == 0)
        return options->txtime_ns == UNSET || FAIL(error, "--txtime needs a --period above 0");
    if (options->period_ns < MICROSECOND)
        return FAIL(error, "--period must be 0 or at least 1us");
    if (options->work_ns >= options->period_ns)
        return FAIL(error, "--work must be shorter than --period, or nothing is ever sent");
    if (options->timeout_ns / options->period_ns > WINDOW_MAX_PENDING)
        return FAIL(error, "--timeout spans more than %d periods: shorten it", WINDOW_MAX_PENDING);
    return true;
}

static bool settle_timing(struct options *options, struct error *error)
{
    if ((options->count == UNSET) == (options->duration_ns == UNSET))
        return FAIL(error, "%s needs either --count or --duration", MODE_NAMES[options->mode]);
    if (options->mode == MODE_PING && !settle_ping_timing(options, error))
        return false;
    if (options->deadline_ns == UNSET)
        options->deadline_ns = options->period_ns ? options->period_ns : options->timeout_ns;
    if (options->spike_threshold_ns != UNSET && options->spike_fd == UNSET)
        return FAIL(error, "--spike-threshold needs --spike-fd");
    if (options->spike_threshold_ns == UNSET)
        options->spike_threshold_ns = options->deadline_ns;
    return true;
}

static bool check_socket_flags(const struct options *options, struct error *error)
{
    bool udp = options->transport == TRANSPORT_UDP;
    bool tcp = options->transport == TRANSPORT_TCP;
    bool raw = options->transport == TRANSPORT_RAW;

    if (options->timestamps != UNSET && !(udp || tcp || raw))
        return FAIL(error, "--timestamps needs --transport udp, tcp or raw");
    if (options->timestamps == STAMPS_HARDWARE && !options->interface)
        return FAIL(error, "--timestamps hardware needs --interface, to name the NIC");
    if (options->txtime_ns != UNSET && !(udp || raw))
        return FAIL(error, "--txtime needs --transport udp or raw");
    if (options->busy_poll_ns != UNSET && !(udp || tcp || options->transport == TRANSPORT_XDP))
        return FAIL(error, "--busy-poll needs --transport udp, tcp or xdp");
    return true;
}

static bool check_output(const struct options *options, struct error *error)
{
    if (!options->output)
        return true;
    if (strcmp(options->output, "-") == 0)
        return FAIL(error, "--output needs a file, since standard output carries the summary");
    if (options->mode == MODE_RESPOND && options->transport == TRANSPORT_ETHERCAT)
        return FAIL(error, "respond keeps no log of EtherCAT frames: drop --output");
    return true;
}

static bool check_descriptor(const char *flag, int64_t fd, struct error *error)
{
    return fd == UNSET || fcntl((int)fd, F_GETFD) >= 0 ||
           FAIL(error, "%s %d is not an open descriptor", flag, (int)fd);
}

static bool settle_gpio(const struct options *options, struct error *error)
{
    struct lines lines;

    if (options->registers)
        return FAIL(error, "--registers needs --transport uio or xdma");
    if (!options->lines)
        return FAIL(error, "--transport gpio needs --lines OUT,IN");
    return spec_lines(options->lines, &lines, error);
}

static bool settle_card(const struct options *options, struct error *error)
{
    struct registers registers;

    if (options->lines)
        return FAIL(error, "--lines needs --transport gpio");
    if (!options->registers)
        return FAIL(error, "--transport %s needs --registers", TRANSPORT_NAMES[options->transport]);
    if (options->transport == TRANSPORT_XDMA && spec_xdma_stem(options->device_file) < 0)
        return FAIL(error,
                    "--device-file '%s': xdma needs an event file, as in /dev/xdma0_events_0",
                    options->device_file);
    return spec_registers(options, &registers, error);
}

static bool settle_device(struct options *options, struct error *error)
{
    if (!transport_is_device(options->transport)) {
        return !(options->device_file || options->lines || options->registers ||
                 options->poll_ns != UNSET) ||
               FAIL(error, "--device-file, --lines, --registers and --poll need --transport "
                           "gpio, uio or xdma");
    }

    const char *name = TRANSPORT_NAMES[options->transport];

    if (options->peer || options->bind || options->interface || options->port != UNSET ||
        options->socket_priority != UNSET)
        return FAIL(error,
                    "--transport %s has no socket: drop --peer, --bind, --port, --interface and "
                    "--socket-priority",
                    name);
    if (!options->device_file)
        return FAIL(error, "--transport %s needs --device-file PATH", name);
    if (options->mode == MODE_PING && options->period_ns > 0 &&
        options->poll_ns >= options->period_ns)
        return FAIL(error, "--poll must be shorter than --period");
    options->peer = options->device_file; /* what messages call the other end */
    return options->transport == TRANSPORT_GPIO ? settle_gpio(options, error)
                                                : settle_card(options, error);
}

bool options_parse(struct options *options, int argc, char *const argv[], struct error *error)
{
    *options = DEFAULTS;
    if (argc < 2)
        return FAIL(error, "a mode is needed: respond, ping, cycle or noise");
    if (!read_mode(options, argv[1], error))
        return false;
    if (options->mode != MODE_NONE && !flags_read(options, argc - 2, argv + 2, error))
        return false;
    if (options->help || options->version)
        return true;
    if (options->mode == MODE_NOISE)
        return options->count != UNSET || FAIL(error, "noise needs --count");
    if (!check_descriptor("--ready-fd", options->ready_fd, error) ||
        !check_descriptor("--spike-fd", options->spike_fd, error))
        return false;
    if (!settle_transport(options, error) || !settle_xdp(options, error) ||
        !settle_device(options, error))
        return false;
    if (options->transport != UNSET && !transport_is_device(options->transport) &&
        !settle_link(options, error))
        return false;
    if (!check_socket_flags(options, error) || !check_output(options, error))
        return false;
    return options->mode == MODE_RESPOND || settle_timing(options, error);
}
