#include "flags.h"

#include <inttypes.h>
#include <string.h>

#include "ethercat/cache.h"
#include "packet.h"

#define RESPOND (1U << MODE_RESPOND)
#define PING (1U << MODE_PING)
#define CYCLE (1U << MODE_CYCLE)
#define NOISE (1U << MODE_NOISE)
#define LINKED (RESPOND | PING)
#define TIMED (PING | CYCLE)
#define ALL (RESPOND | PING | CYCLE)

#define FIELD(name) .offset = offsetof(struct options, name)
#define SWITCH(name) FIELD(name), .read = NULL
#define TEXT(name) FIELD(name), .read = read_text
#define CPUS(name) FIELD(name), .read = read_cpus
#define CHOICE(name, names) FIELD(name), .read = read_choice, .choices = (names)
#define NUMBER(name, low, high) FIELD(name), .read = read_number, .min = (low), .max = (high)
#define DURATION(name, low, high)                                                                  \
    FIELD(name), .read = read_duration, .low_text = (low), .high_text = (high)

/* Typing errors up to this many letters get a suggestion. */
#define NEAR_ENOUGH 3

struct flag {
    const char *name;
    const char *value_name;
    unsigned modes;
    const char *help;
    size_t offset;
    bool (*read)(const struct flag *flag, const char *text, void *field, struct error *error);
    const char *const *choices;
    int64_t min, max;
    const char *low_text, *high_text;
};

static bool read_text(const struct flag *flag, const char *text, void *field, struct error *error)
{
    *(const char **)field = text;
    return *text || FAIL(error, "%s: the value is empty", flag->name);
}

static bool read_cpus(const struct flag *flag, const char *text, void *field, struct error *error)
{
    return parse_cpu_list(text, field) ||
           FAIL(error, "%s '%s': expected a list of CPUs such as 0-2,5", flag->name, text);
}

static bool read_choice(const struct flag *flag, const char *text, void *field, struct error *error)
{
    for (int i = 0; flag->choices[i]; i++) {
        if (strcasecmp(text, flag->choices[i]) == 0) {
            *(int *)field = i;
            return true;
        }
    }
    return FAIL(error, "%s '%s': expected %s", flag->name, text, flag->value_name);
}

static bool read_number(const struct flag *flag, const char *text, void *field, struct error *error)
{
    int64_t *value = field;

    if (parse_number(text, value) && *value >= flag->min && *value <= flag->max)
        return true;
    return FAIL(error, "%s '%s': expected a whole number from %" PRId64 " to %" PRId64, flag->name,
                text, flag->min, flag->max);
}

static bool read_duration(const struct flag *flag, const char *text, void *field,
                          struct error *error)
{
    int64_t *ns = field;
    int64_t low_ns;
    int64_t high_ns;

    if (parse_duration(text, ns) && parse_duration(flag->low_text, &low_ns) &&
        parse_duration(flag->high_text, &high_ns) && *ns >= low_ns && *ns <= high_ns)
        return true;
    return FAIL(
        error,
        "%s '%s': expected a duration from %s to %s with its unit (ns, us, ms, s, m, h, d), "
        "such as 1.5ms",
        flag->name, text, flag->low_text, flag->high_text);
}

/* clang-format off */
static const struct flag FLAGS[] = {
    {"--transport", "udp|tcp|icmp|raw|xdp|gpio|uio|xdma", PING, "default udp",
     CHOICE(transport, TRANSPORT_NAMES)},
    {"--transport", "udp|tcp|raw|xdp|ethercat|gpio|uio|xdma", RESPOND, "default udp",
     CHOICE(transport, TRANSPORT_NAMES)},
    {"--transport", "ethercat", CYCLE, "exchange one frame a cycle with a responder",
     CHOICE(transport, TRANSPORT_NAMES)},
    {"--peer", "MAC", CYCLE, "the responder's address, for ethercat",
     TEXT(peer)},
    {"--peer", "ADDR", PING, "the responder's IP address, or MAC address for raw and xdp",
     TEXT(peer)},
    {"--peer", "ADDR", RESPOND, "answer only this IP or MAC address",
     TEXT(peer)},
    {"--bind", "ADDR", LINKED, "the local IP address",
     TEXT(bind)},
    {"--port", "N", PING, "the responder's port (default 7447)",
     NUMBER(port, 1, 65535)},
    {"--port", "N", RESPOND, "default 7447; 0 picks a free one",
     NUMBER(port, 0, 65535)},
    {"--interface", "IF", ALL, "use only this interface; needed for raw, xdp and ethercat",
     TEXT(interface)},
    {"--devices", "N", RESPOND | CYCLE, "how many EtherCAT devices there are (default 1)",
     NUMBER(devices, 1, ETHERCAT_MAX_DEVICES)},
    {"--readers", "N", CYCLE, "normal threads that share the EtherCAT data (default 0)",
     NUMBER(readers, 0, CACHE_MAX_READERS)},
    {"--device-file", "PATH", LINKED, "the GPIO chip, the UIO device or XDMA's event file",
     TEXT(device_file)},
    {"--lines", "OUT,IN", LINKED, "gpio: the line to drive and the line to watch",
     TEXT(lines)},
    {"--registers", "LIST", LINKED, "uio, xdma: where and what to write, as NAME=VALUE,...",
     TEXT(registers)},
    {"--poll", "DUR", LINKED, "look at the device this often, and use no interrupt",
     DURATION(poll_ns, "0", "1s")},
    {"--size", "BYTES", PING, "the transport's payload (default 64)",
     NUMBER(size, PACKET_HEADER_SIZE, PACKET_MAX_SIZE)},
    {"--timestamps", "software|hardware", LINKED, "record when each packet left and arrived",
     CHOICE(timestamps, STAMP_NAMES)},
    {"--txtime", "DUR", PING, "have etf or taprio launch each request this long after its slot",
     DURATION(txtime_ns, "1us", "10s")},
    {"--busy-poll", "DUR", LINKED, "poll the NIC this long before sleeping for a packet",
     DURATION(busy_poll_ns, "1us", "1s")},
    {"--xdp-mode", "native|generic|zero-copy", LINKED, "default native",
     CHOICE(xdp_mode, XDP_MODE_NAMES)},
    {"--xdp-queue", "N", LINKED, "the NIC's queue that the frames arrive on (default 0)",
     NUMBER(xdp_queue, 0, 4095)},
    {"--period", "DUR", PING, "default 1ms; 0 sends on each reply or timeout",
     DURATION(period_ns, "0", "1h")},
    {"--period", "DUR", CYCLE, "default 1ms",
     DURATION(period_ns, "1us", "1h")},
    {"--period", "DUR", NOISE, "from one window to the next (default 1ms)",
     DURATION(period_ns, "100us", "1s")},
    {"--count", "N", TIMED | NOISE, "stop after this many slots",
     NUMBER(count, 1, INT64_C(1000000000000000))},
    {"--duration", "DUR", ALL, "stop after this long",
     DURATION(duration_ns, "1us", "3650d")},
    {"--deadline", "DUR", TIMED, "late after this, from the slot (default: the period)",
     DURATION(deadline_ns, "1ns", "1h")},
    {"--timeout", "DUR", PING, "lost after this, from sending (default 1s)",
     DURATION(timeout_ns, "1us", "1h")},
    {"--give-up", "DUR", PING, "fail if no reply at all has come this long after the third request",
     DURATION(give_up_ns, "1ms", "1h")},
    {"--warmup", "DUR", TIMED, "run unrecorded for this long first",
     DURATION(warmup_ns, "0", "1d")},
    {"--work", "DUR", TIMED, "CPU time to burn at the start of each slot",
     DURATION(work_ns, "0", "10s")},
    {"--work", "DUR", RESPOND, "CPU time to burn before each reply",
     DURATION(work_ns, "0", "10s")},
    {"--sleep", "absolute|relative", CYCLE, "relative counts each period from the last wake-up",
     CHOICE(sleep, SLEEP_NAMES)},
    {"--spin", "DUR", TIMED, "wake this long before each slot, then spin",
     DURATION(spin_ns, "0", "1h")},
    {"--wait", "block|spin", ALL, "spin never sleeps (default block)",
     CHOICE(wait, WAIT_NAMES)},
    {"--cpu", "N", ALL | NOISE, "pin the timed thread",
     NUMBER(cpu, 0, CPU_SETSIZE - 1)},
    {"--priority", "N", ALL | NOISE, "SCHED_FIFO at 1 to 99; 0 is SCHED_OTHER",
     NUMBER(priority, 0, 99)},
    {"--lock-memory", "", ALL, "lock every page in RAM",
     SWITCH(lock_memory)},
    {"--socket-priority", "N", ALL, "SO_PRIORITY of the socket, where there is one",
     NUMBER(socket_priority, 0, INT32_MAX)},
    {"--cpu-dma-latency", "DUR", ALL, "keep all CPUs out of idle states slower than this",
     DURATION(cpu_dma_latency_ns, "0", "1s")},
    {"--writer-cpus", "LIST", ALL, "where the writer thread runs (default: not on --cpu)",
     CPUS(writer_cpus)},
    {"--output", "FILE", TIMED, "write every sample here, replacing the file",
     TEXT(output)},
    {"--output", "FILE", RESPOND, "log every request here, replacing the file",
     TEXT(output)},
    {"--json", "", ALL, "print the summary as one JSON object",
     SWITCH(json)},
    {"--ready-fd", "N", ALL, "once set up, write the settings in effect to this fd",
     NUMBER(ready_fd, 1, INT32_MAX)},
    {"--spike-fd", "N", ALL, "write a line to this fd for each spike",
     NUMBER(spike_fd, 1, INT32_MAX)},
    {"--spike-threshold", "DUR", TIMED, "a spike ends this long after its slot (default: deadline)",
     DURATION(spike_threshold_ns, "1ns", "1h")},
    {"--check", "", ALL | NOISE, "check the flags and exit, without opening anything",
     SWITCH(check)},
    {"--help", "", ALL | NOISE, "print this help",
     SWITCH(help)},
    {"--version", "", ALL | NOISE, "print the version",
     SWITCH(version)},
};
/* clang-format on */

static bool applies(const struct flag *flag, enum mode mode)
{
    return flag->modes & (1U << mode);
}

static const struct flag *find_flag(const char *name, enum mode mode, struct error *error)
{
    const struct flag *nearest = NULL;
    size_t least = NEAR_ENOUGH + 1;
    bool in_another_mode = false;

    for (const struct flag *flag = FLAGS; flag < FLAGS + LENGTH(FLAGS); flag++) {
        size_t distance = edit_distance(name, flag->name);

        if (!applies(flag, mode)) {
            in_another_mode |= distance == 0;
        } else if (distance < least) {
            least = distance;
            nearest = flag;
        }
    }
    if (least == 0)
        return nearest;
    if (in_another_mode)
        error_set(error, "%s does not apply to %s", name, MODE_NAMES[mode]);
    else if (name[0] != '-')
        error_set(error, "unexpected argument '%s': each value follows its flag", name);
    else if (nearest && strlen(name) > NEAR_ENOUGH)
        error_set(error, "unknown flag %s. Did you mean %s?", name, nearest->name);
    else
        error_set(error, "unknown flag %s", name);
    return NULL;
}

bool flags_read(struct options *options, int argc, char *const argv[], struct error *error)
{
    for (int i = 0; i < argc; i++) {
        const char *word = strcmp(argv[i], "-h") == 0 ? "--help" : argv[i];
        const char *equals = strchr(word, '=');
        const char *value = equals ? equals + 1 : NULL;
        char name[64];

        snprintf(name, sizeof(name), "%.*s", (int)strcspn(word, "="), word);

        const struct flag *flag = find_flag(name, options->mode, error);

        if (!flag)
            return false;

        void *field = (char *)options + flag->offset;

        if (!flag->read) {
            if (value)
                return FAIL(error, "%s takes no value", name);
            *(bool *)field = true;
            continue;
        }
        if (!value && i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0)
            value = argv[++i];
        if (!value)
            return FAIL(error, "%s needs a value: %s %s", name, name, flag->value_name);
        if (!flag->read(flag, value, field, error))
            return false;
    }
    return true;
}

static const char *const USAGES[] = {
    [MODE_RESPOND] = "jitterprobe respond (--bind ADDR | --transport raw --interface IF) [FLAGS]\n"
                     "    Echo requests until stopped.\n",
    [MODE_PING] = "jitterprobe ping --peer ADDR (--count N | --duration DUR) [FLAGS]\n"
                  "    Time round trips to a responder or any echo server.\n",
    [MODE_CYCLE] = "jitterprobe cycle (--count N | --duration DUR) [FLAGS]\n"
                   "    Time the wake-ups of a periodic loop.\n",
    [MODE_NOISE] = "jitterprobe noise --count N [FLAGS]\n"
                   "    Spin for half of each period, and print each window's longest gap.\n",
};

void flags_print_help(FILE *out, enum mode mode)
{
    fputs("Usage:\n", out);
    for (size_t i = 0; i < LENGTH(USAGES); i++)
        if (mode == MODE_NONE || mode == i)
            fprintf(out, "  %s", USAGES[i]);
    fputc('\n', out);
    if (mode == MODE_NONE)
        fputs("`jitterprobe MODE --help` lists a mode's flags; --version prints the version.\n",
              out);
    for (const struct flag *flag = FLAGS; flag < FLAGS + LENGTH(FLAGS); flag++)
        if (applies(flag, mode))
            fprintf(out, "  %s %-*s %s\n", flag->name, 31 - (int)strlen(flag->name),
                    flag->value_name, flag->help);
    fputs("\nDurations carry a unit: 50us, 1ms, 1h30m.\n"
          "Exit status: 0 ran (even with losses), 1 failed, 2 bad usage.\n",
          out);
}
