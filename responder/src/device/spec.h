/* The values of --lines, --registers and --device-file. Pure functions. */
#pragma once

#include "options.h"

#define SPEC_MAX_BYTES 65536

struct lines {
    uint32_t out;
    uint32_t in;
};

/* A 32-bit register, and what is written to it or looked for in it. */
struct word {
    bool given;
    uint32_t offset;
    uint32_t value;
};

struct registers {
    struct word doorbell;
    struct word status;
    struct word reply;
    int64_t map;     /* uio */
    int64_t bar;     /* uio; UNSET unless it takes the place of `map` */
    int64_t channel; /* xdma */
    int64_t bytes;   /* xdma */
};

bool spec_lines(const char *text, struct lines *lines, struct error *error);

/* Also checks that they are what the options' transport, mode and way of waiting need. */
bool spec_registers(const struct options *options, struct registers *registers,
                    struct error *error);

/* The length of "/dev/xdma0" in "/dev/xdma0_events_3"; -1 if `path` names no event file. */
int spec_xdma_stem(const char *path);
