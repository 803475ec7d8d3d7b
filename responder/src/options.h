/* The command line, checked in full before anything is opened or changed. */
#pragma once

#include <stdio.h>

#include "address.h"
#include "failure.h"
#include "parse.h"

enum mode {
    MODE_RESPOND,
    MODE_PING,
    MODE_CYCLE,
    MODE_NOISE,
    MODE_NONE,
};

enum transport_kind {
    TRANSPORT_UDP,
    TRANSPORT_TCP,
    TRANSPORT_RAW,
    TRANSPORT_ETHERCAT,
    TRANSPORT_GPIO,
    TRANSPORT_UIO,
    TRANSPORT_XDMA,
    TRANSPORT_XDP,
    TRANSPORT_ICMP,
};

static inline bool transport_is_device(int kind)
{
    return kind == TRANSPORT_GPIO || kind == TRANSPORT_UIO || kind == TRANSPORT_XDMA;
}

enum wait_kind {
    WAIT_BLOCK,
    WAIT_SPIN,
};

enum xdp_mode {
    XDP_MODE_NATIVE,
    XDP_MODE_GENERIC,
    XDP_MODE_ZERO_COPY,
};

enum stamp_kind {
    STAMPS_SOFTWARE,
    STAMPS_HARDWARE,
};

enum sleep_kind {
    SLEEP_ABSOLUTE,
    SLEEP_RELATIVE,
};

/* Each is indexed by its enum and ends with NULL. */
extern const char *const MODE_NAMES[];
extern const char *const TRANSPORT_NAMES[];
extern const char *const WAIT_NAMES[];
extern const char *const STAMP_NAMES[];
extern const char *const XDP_MODE_NAMES[];
extern const char *const SLEEP_NAMES[];

/* Numbers without a default are UNSET when not given, and texts NULL. */
struct options {
    enum mode mode;
    bool help;
    bool version;
    bool check;

    int transport; /* enum transport_kind; UNSET in a plain cycle */
    const char *peer;
    const char *bind;
    const char *interface;
    int64_t port;
    int64_t size;
    int64_t devices;
    int64_t readers;
    union address peer_address;
    union address bind_address;
    uint8_t peer_mac[ETH_ALEN];
    int timestamps; /* enum stamp_kind, or UNSET */
    int64_t txtime_ns;
    int64_t busy_poll_ns;
    int xdp_mode; /* enum xdp_mode, or UNSET */
    int64_t xdp_queue;

    const char *device_file;
    const char *lines;
    const char *registers;
    int64_t poll_ns;

    int64_t period_ns;
    int64_t count;
    int64_t duration_ns;
    int64_t deadline_ns;
    int64_t timeout_ns;
    int64_t give_up_ns; /* 0: never */
    int64_t warmup_ns;
    int64_t work_ns;
    int64_t spin_ns;
    int sleep; /* enum sleep_kind */
    int wait;  /* enum wait_kind */

    int64_t cpu;
    int64_t priority;
    bool lock_memory;
    int64_t socket_priority;
    int64_t cpu_dma_latency_ns;
    cpu_set_t writer_cpus; /* empty when not given */

    const char *output;
    bool json;
    int64_t ready_fd;
    int64_t spike_fd;
    int64_t spike_threshold_ns;
};

/* Reads the arguments, applies the defaults and checks that the flags fit together. */
bool options_parse(struct options *options, int argc, char *const argv[], struct error *error);
