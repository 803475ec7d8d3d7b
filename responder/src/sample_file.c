#include "sample_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MAGIC "JTRPROBE"
#define VERSION 1
#define TRAILER_OUTCOME 255

#define SLOT_COLUMNS "\"seq\",\"scheduled_ns\",\"sent_ns\",\"received_ns\",\"outcome\""

static const struct {
    size_t count;
    const char *names;
} LAYOUTS[] = {
    [LAYOUT_PLAIN] = {5, "[" SLOT_COLUMNS "]"},
    [LAYOUT_STAMPED] = {8, "[" SLOT_COLUMNS ",\"packet_seq\",\"tx_stamp_ns\",\"rx_stamp_ns\"]"},
    [LAYOUT_RESPONDER] = {7, "[\"seq\",\"nonce\",\"rx_stamp_ns\",\"received_ns\",\"sent_ns\","
                             "\"tx_stamp_ns\",\"outcome\"]"},
};

static bool is_writable(const struct sample_file *file)
{
    return file->path && !file->failure;
}

void sample_file_flush(struct sample_file *file)
{
    for (size_t done = 0; is_writable(file) && done < file->buffered;) {
        ssize_t written = write(file->fd, file->buffer + done, file->buffered - done);

        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            file->failure = errno;
    }
    file->buffered = 0;
}

void sample_file_sync(struct sample_file *file)
{
    sample_file_flush(file);
    /* EINVAL: a pipe or a device, which has nothing to sync. */
    if (is_writable(file) && fdatasync(file->fd) != 0 && errno != EINVAL)
        file->failure = errno;
}

static void put(struct sample_file *file, const void *bytes, size_t count)
{
    if (count > sizeof(file->buffer) - file->buffered)
        sample_file_flush(file);
    memcpy(file->buffer + file->buffered, bytes, count);
    file->buffered += count;
}

static void put_u32(struct sample_file *file, size_t value)
{
    uint8_t bytes[4];

    store_le(bytes, value, sizeof(bytes));
    put(file, bytes, sizeof(bytes));
}

enum layout sample_file_layout(const struct options *options)
{
    if (options->mode == MODE_RESPOND)
        return LAYOUT_RESPONDER;
    return options->timestamps == UNSET ? LAYOUT_PLAIN : LAYOUT_STAMPED;
}

const char *sample_file_columns(enum layout layout)
{
    return LAYOUTS[layout].names;
}

static void put_record(struct sample_file *file, int64_t seq, const struct sample *sample,
                       int64_t outcome)
{
    const int64_t slot[] = {
        seq,     sample->scheduled_ns, sample->sent_ns,     sample->received_ns,
        outcome, sample->seq,          sample->tx_stamp_ns, sample->rx_stamp_ns};
    const int64_t request[] = {seq,
                               sample->nonce,
                               sample->rx_stamp_ns,
                               sample->received_ns,
                               sample->sent_ns,
                               sample->tx_stamp_ns,
                               outcome};
    const int64_t *columns = file->layout == LAYOUT_RESPONDER ? request : slot;
    size_t count = LAYOUTS[file->layout].count;
    uint8_t record[sizeof(slot)];

    for (size_t i = 0; i < count; i++)
        store_le(record + 8 * i, (uint64_t)columns[i], 8);
    put(file, record, 8 * count);
}

static bool check(const struct sample_file *file, const char *path, struct error *error)
{
    if (file->failure == ENOSPC || file->failure == EDQUOT)
        return FAIL(error,
                    "--output: cannot write %s: %s. Free some space: each slot takes %zu bytes",
                    path, strerror(file->failure), 8 * LAYOUTS[file->layout].count);
    return !file->failure ||
           FAIL(error, "--output: cannot write %s: %s", path, strerror(file->failure));
}

bool sample_file_create(struct sample_file *file, const struct options *options,
                        const struct json *header, struct error *error)
{
    const char *path = options->output;
    size_t padding = (8 - header->length % 8) % 8;

    file->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file->fd < 0)
        return FAIL(error, "--output: cannot create %s: %s", path, strerror(errno));
    file->path = path;
    file->layout = sample_file_layout(options);
    put(file, MAGIC, strlen(MAGIC));
    put_u32(file, VERSION);
    put_u32(file, header->length + padding);
    put(file, header->text, header->length);
    put(file, "        ", padding);
    sample_file_flush(file);
    return check(file, path, error);
}

void sample_file_add(struct sample_file *file, const struct sample *sample, int64_t period_ns)
{
    struct sample slot = *sample;

    for (; is_writable(file) && slot.slots > 0; slot.slots--) {
        put_record(file, file->layout == LAYOUT_RESPONDER ? slot.seq : file->next_seq++, &slot,
                   slot.outcome);
        slot.scheduled_ns += period_ns;
        slot.seq += slot.slots > 1; /* a request's may be INT64_MAX */
    }
}

bool sample_file_finish(struct sample_file *file, const struct json *trailer, struct error *error)
{
    const char *path = file->path;

    if (!path)
        return true;
    put_record(file, (int64_t)trailer->length, &(struct sample){0}, TRAILER_OUTCOME);
    put(file, trailer->text, trailer->length);
    sample_file_sync(file);
    if (close(file->fd) != 0 && !file->failure)
        file->failure = errno;
    file->path = NULL;
    return check(file, path, error);
}
