/* The state of one run, and the three modes that carry it out. */
#pragma once

#include "ethercat/master.h"
#include "recorder.h"
#include "schedule.h"
#include "spikes.h"
#include "transport/transport.h"

/* Packets that are not samples. */
struct tally {
    int64_t requests; /* respond only */
    int64_t replies;  /* respond only */
    int64_t duplicates;
    int64_t stale;
    int64_t foreign;
    int64_t malformed;
    int64_t network_errors;
    int last_network_error; /* errno */
    int64_t missed_launches;
    int64_t merged;

    /* Only in cycle with EtherCAT. */
    int64_t bad_working_counters;
    int last_bad_working_counter;
    int64_t reads;
    struct reactions reactions;
};

/* Starts zeroed but for the options. */
struct run {
    const struct options *options;
    struct transport *transport; /* NULL in a plain cycle */
    struct recorder recorder;    /* in respond, only for a log or for stamps */
    struct schedule schedule;    /* unused in respond */
    struct tally tally;
    struct spikes spikes;
    uint64_t nonce; /* ping only */
    bool started;
    bool interrupted;
    bool gave_up;
    struct error error;
};

/* Each sets up, calls run_begin() and measures. A failure is left in run->error. */
void respond(struct run *run);
void ping(struct run *run);
void cycle(struct run *run);

/* Applies the settings, creates the file, announces readiness and starts the schedule. */
bool run_begin(struct run *run);

/* A number that tells this run's packets from any other's. */
uint64_t run_nonce(void);

/* Whether a signal or the recorder wants the run to end early. */
bool run_should_stop(const struct run *run);

/* Records a sample, unless it belongs to the warm-up. */
void run_record(struct run *run, const struct sample *sample);

/* Records a sample, as soon as its stamps are there. */
void run_keep(struct run *run, const struct sample *sample);

/* Takes in what the kernel has reported of sent packets, and records what waited for that. */
void run_read_reports(struct run *run);

/* Counts errno as reported by the network. */
void run_note_network_error(struct run *run);

/* True for a message that is exactly one packet, which it decodes. Counts anything else. */
bool run_screen(struct run *run, enum receipt receipt, const struct message *message,
                struct packet *packet);

/* The same for an EtherCAT frame. */
bool run_screen_frame(struct run *run, enum receipt receipt, const struct message *message,
                      struct frame *frame);

/* Completes the file and releases everything, however far the run came. */
void run_end(struct run *run);
