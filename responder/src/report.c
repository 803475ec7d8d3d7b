#include "report.h"

#include <inttypes.h>
#include <string.h>

#include "clock.h"
#include "realtime.h"

struct figure {
    const char *name;
    int64_t value;
};

/* A group of figures, ending at the first without a name. */
struct figures {
    struct figure items[8];
};

void report_observed(const struct run *run, struct json *json)
{
    const struct transport *transport = run->transport;
    int64_t busy_poll_us = transport_socket_option(transport, SO_BUSY_POLL);

    json_begin(json);
    realtime_describe(run->options, json);
    json_cpus(json, "writer_cpus", run->recorder.running ? &run->recorder.writer_cpus : NULL);
    json_number(json, "socket_priority", transport_socket_option(transport, SO_PRIORITY));
    json_number(json, "busy_poll_ns", busy_poll_us == UNSET ? UNSET : busy_poll_us * MICROSECOND);
    json_number(json, "port", transport ? transport->port : UNSET);
    json_number(json, "mtu", transport ? transport->mtu : UNSET);
    json_end(json);
}

static void add_settings(const struct options *options, struct json *json)
{
    bool linked = options->transport != UNSET;

    json_begin_object(json, "settings");
    json_string(json, "transport", linked ? TRANSPORT_NAMES[options->transport] : NULL);
    json_string(json, "peer", options->peer);
    json_number(json, "port", options->port);
    json_string(json, "interface", options->interface);
    json_number(json, "size", linked ? options->size : UNSET);
    json_number(json, "devices", options->devices);
    json_number(json, "readers", options->readers);
    json_string(json, "timestamps",
                options->timestamps == UNSET ? NULL : STAMP_NAMES[options->timestamps]);
    json_number(json, "txtime_ns", options->txtime_ns);
    json_number(json, "busy_poll_ns", options->busy_poll_ns);
    json_string(json, "xdp_mode",
                options->xdp_mode == UNSET ? NULL : XDP_MODE_NAMES[options->xdp_mode]);
    json_number(json, "xdp_queue", options->xdp_queue);
    json_string(json, "lines", options->lines);
    json_string(json, "registers", options->registers);
    json_number(json, "poll_ns", options->poll_ns);
    json_number(json, "period_ns", options->period_ns);
    json_number(json, "deadline_ns", options->deadline_ns);
    json_number(json, "timeout_ns", options->timeout_ns);
    json_string(json, "sleep", SLEEP_NAMES[options->sleep]);
    json_number(json, "spin_ns", options->spin_ns);
    json_number(json, "work_ns", options->work_ns);
    json_number(json, "warmup_ns", options->warmup_ns);
    json_string(json, "wait", WAIT_NAMES[options->wait]);
    json_number(json, "count", options->count);
    json_number(json, "duration_ns", options->duration_ns);
    json_end(json);
}

void report_header(const struct run *run, struct json *json)
{
    struct json observed;

    report_observed(run, &observed);
    json_begin(json);
    json_string(json, "mode", MODE_NAMES[run->options->mode]);
    json_string(json, "clock", "CLOCK_MONOTONIC");
    json_verbatim(json, "columns", sample_file_columns(sample_file_layout(run->options)));
    if (run->options->mode == MODE_PING)
        json_number(json, "nonce", (int64_t)run->nonce);
    json_number(json, "started_unix_ns", clock_read_ns(CLOCK_REALTIME));
    json_number(json, "started_clock_ns", clock_now_ns());
    json_string(json, "probe_version", PROBE_VERSION);
    add_settings(run->options, json);
    json_verbatim(json, "observed", observed.text);
    json_end(json);
}

static struct figures main_counts(const struct run *run)
{
    const int64_t *slots = run->recorder.stats.slots;
    int64_t received = slots[OUTCOME_OK] + slots[OUTCOME_LATE];
    int64_t sent = received + slots[OUTCOME_LOST];
    int64_t scheduled = sent + slots[OUTCOME_SKIPPED];

    if (run->options->mode == MODE_RESPOND)
        return (struct figures){{
            {"received", run->tally.requests},
            {"replied", run->tally.replies},
        }};
    return (struct figures){{
        {"scheduled", scheduled},
        {"sent", sent},
        {"received", received},
        {"lost", slots[OUTCOME_LOST]},
        {"late", slots[OUTCOME_LATE]},
        {"skipped", slots[OUTCOME_SKIPPED]},
        {"missed_deadlines", scheduled - slots[OUTCOME_OK]},
    }};
}

static struct figures other_counts(const struct run *run)
{
    bool timed = run->options->mode != MODE_RESPOND;

    return (struct figures){{
        {"foreign", run->tally.foreign},
        {"malformed", run->tally.malformed},
        {"network_errors", run->tally.network_errors},
        {timed ? "duplicates" : NULL, run->tally.duplicates},
        {"stale", run->tally.stale},
        {"overruns", run->recorder.overruns},
    }};
}

static struct figures timing_counts(const struct run *run)
{
    struct figures figures = {0};
    struct figure *next = figures.items;

    if (transport_is_device(run->options->transport))
        *next++ = (struct figure){"merged", run->tally.merged};
    if (run->options->timestamps != UNSET)
        *next++ = (struct figure){"missing_stamps", run->recorder.stats.missing_stamps};
    if (run->options->txtime_ns != UNSET) {
        *next++ = (struct figure){"missed_launches", run->tally.missed_launches};
        *next = (struct figure){"early_replies", run->recorder.stats.early_replies};
    }
    return figures;
}

static bool is_ethercat_loop(const struct run *run)
{
    return run->options->mode == MODE_CYCLE && run->options->transport == TRANSPORT_ETHERCAT;
}

static struct figures ethercat_counts(const struct run *run)
{
    if (!is_ethercat_loop(run))
        return (struct figures){0};
    return (struct figures){{
        {"bad_working_counters", run->tally.bad_working_counters},
        {"reads", run->tally.reads},
        {"reactions", run->tally.reactions.count},
    }};
}

static double mean_cycles(const struct reactions *reactions)
{
    return reactions->weighted_sum / (double)reactions->covered_cycles;
}

static void add_reactions(struct json *json, const struct reactions *reactions)
{
    bool known = reactions->count > 0;
    char mean[32] = "null";

    if (known)
        snprintf(mean, sizeof(mean), "%.3f", mean_cycles(reactions));
    json_number(json, "reaction_min_cycles", known ? reactions->min_cycles : UNSET);
    json_verbatim(json, "reaction_mean_cycles", mean);
    json_number(json, "reaction_max_cycles", known ? reactions->max_cycles : UNSET);
}

static struct figures latencies(const struct run *run)
{
    const struct stats *stats = &run->recorder.stats;
    bool known = stats->values > 0;

    if (run->options->mode == MODE_RESPOND)
        return (struct figures){0};
    return (struct figures){{
        {"min_us", known ? stats->min_ns : UNSET},
        {"mean_us", known ? (int64_t)(stats->sum_ns / (double)stats->values) : UNSET},
        {"p50_us", known ? stats_percentile_ns(stats, 50) : UNSET},
        {"p99_us", known ? stats_percentile_ns(stats, 99) : UNSET},
        {"max_us", known ? stats->max_ns : UNSET},
    }};
}

static void add_figures(struct json *json, struct figures figures,
                        void (*add)(struct json *, const char *, int64_t))
{
    for (const struct figure *figure = figures.items; figure->name; figure++)
        add(json, figure->name, figure->value);
}

void report_summary(const struct run *run, struct json *json)
{
    bool failed = error_is_set(&run->error);

    json_begin(json);
    add_figures(json, main_counts(run), json_number);
    add_figures(json, other_counts(run), json_number);
    add_figures(json, timing_counts(run), json_number);
    add_figures(json, latencies(run), json_microseconds);
    add_figures(json, ethercat_counts(run), json_number);
    if (is_ethercat_loop(run))
        add_reactions(json, &run->tally.reactions);
    json_bool(json, "valid", !failed);
    json_string(json, "error", failed ? run->error.text : NULL);
    json_bool(json, "interrupted", run->interrupted);
    if (run->gave_up)
        json_bool(json, "gave_up", true);
    json_end(json);
}

static void print_counts(struct figures figures, bool zeros_too, FILE *out)
{
    for (const struct figure *figure = figures.items; figure->name; figure++)
        if (zeros_too || figure->value != 0)
            fprintf(out, "%-20s %12" PRId64 "\n", figure->name, figure->value);
}

void report_print(const struct run *run, FILE *out)
{
    const struct reactions *reactions = &run->tally.reactions;
    struct figures times = latencies(run);

    print_counts(main_counts(run), true, out);
    print_counts(other_counts(run), false, out);
    print_counts(timing_counts(run), true, out);
    print_counts(ethercat_counts(run), true, out);
    if (reactions->count > 0)
        fprintf(out, "\nreaction time: %" PRId64 " to %" PRId64 " cycles, %.3f on average\n",
                reactions->min_cycles, reactions->max_cycles, mean_cycles(reactions));
    if (run->recorder.stats.values == 0)
        return;
    fputs(run->options->mode == MODE_CYCLE ? "\nwake-up latency\n" : "\nround trip\n", out);
    for (const struct figure *figure = times.items; figure->name; figure++)
        fprintf(out, "%-20s %12.3f\n", figure->name, (double)figure->value / MICROSECOND);
}

void report_warn(const struct run *run, FILE *out)
{
    const struct stats *stats = &run->recorder.stats;
    int64_t received = stats->slots[OUTCOME_OK] + stats->slots[OUTCOME_LATE];

    if (run->tally.network_errors > 0)
        fprintf(out, "jitterprobe: warning: %" PRId64 " network errors, the last: %s\n",
                run->tally.network_errors, strerror(run->tally.last_network_error));
    if (received > 0 && stats->missing_stamps == received)
        fputs("jitterprobe: warning: no exchange had both timestamps. `ethtool -T` shows whether "
              "the driver stamps what it sends\n",
              out);
    if (received > 0 && stats->early_replies == received)
        fputs("jitterprobe: warning: every reply came before its request's launch time. Does "
              "--socket-priority lead to an etf qdisc, and is its delta small?\n",
              out);
    if (run->tally.bad_working_counters > 0)
        fprintf(out,
                "jitterprobe: warning: %" PRId64 " wrong working counters, the last %d and not "
                "%" PRId64 ". Has the responder as many --devices?\n",
                run->tally.bad_working_counters, run->tally.last_bad_working_counter,
                run->options->devices * FRAME_COUNT_PER_DEVICE);
    else if (received == 0 && stats->slots[OUTCOME_LOST] > 0)
        fprintf(out, "jitterprobe: warning: no reply from %s. Is a responder running there?\n",
                run->options->peer);
}
