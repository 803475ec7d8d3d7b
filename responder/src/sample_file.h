/* Writes the sample file, whose layout docs/probe-format.md describes. */
#pragma once

#include "failure.h"
#include "json.h"
#include "options.h"
#include "sample.h"

enum layout {
    LAYOUT_PLAIN,
    LAYOUT_STAMPED,
    LAYOUT_RESPONDER,
};

enum layout sample_file_layout(const struct options *options);

/* The names of the columns, as a JSON list. */
const char *sample_file_columns(enum layout layout);

/* Starts zeroed. Before it is created, and after a failed write, writing does nothing. */
struct sample_file {
    const char *path; /* NULL unless open */
    enum layout layout;
    int fd;
    int failure; /* errno */
    int64_t next_seq;
    size_t buffered;
    uint8_t buffer[65536];
};

bool sample_file_create(struct sample_file *file, const struct options *options,
                        const struct json *header, struct error *error);

/* Adds one record for each of the sample's slots. */
void sample_file_add(struct sample_file *file, const struct sample *sample, int64_t period_ns);
void sample_file_flush(struct sample_file *file);
void sample_file_sync(struct sample_file *file);

/* Writes the trailer and closes the file. Reports any write that has failed. */
bool sample_file_finish(struct sample_file *file, const struct json *trailer, struct error *error);
