#include "recorder.h"

#include <string.h>

#include "background.h"
#include "clock.h"
#include "pages.h"

/* The ring holds this long a run, within the two sizes. The small one can be locked in 8 MiB. */
#define RING_SPAN_NS (10 * SECOND)
#define SMALL_RING 65536
#define LARGE_RING 524288
#define LARGE_RING_LOCKS_BYTES (UINT64_C(64) << 20)

#define SYNC_INTERVAL_NS MINUTE

static bool open_ring(struct recorder *recorder, int64_t burst, struct error *error)
{
    const struct options *options = recorder->options;
    size_t bytes =
        sample_file_layout(options) == LAYOUT_PLAIN ? SAMPLE_PLAIN_BYTES : SAMPLE_FULL_BYTES;
    /* A responder cannot know how fast requests will come. */
    int64_t wanted =
        options->mode == MODE_RESPOND ? LARGE_RING : RING_SPAN_NS / max64(options->period_ns, 1);
    int64_t capacity = min64(max64(wanted, SMALL_RING), LARGE_RING);

    if (options->lock_memory && pages_lockable_bytes() < LARGE_RING_LOCKS_BYTES)
        capacity = (int64_t)(SMALL_RING * SAMPLE_PLAIN_BYTES / bytes);
    return ring_open(&recorder->ring, (size_t)(capacity + burst), bytes, error);
}

static void take(struct recorder *recorder, const struct sample *sample)
{
    const struct options *options = recorder->options;
    int64_t wakeup_ns = sample->sent_ns - sample->scheduled_ns;
    int64_t round_trip_ns = sample->received_ns - sample->sent_ns;
    bool answered = sample->outcome == OUTCOME_OK || sample->outcome == OUTCOME_LATE;

    recorder->stats.slots[sample->outcome] += sample->slots;
    if (options->mode == MODE_CYCLE && sample->sent_ns != 0)
        stats_add_value(&recorder->stats, wakeup_ns);
    else if (options->mode == MODE_PING && sample->received_ns != 0)
        stats_add_value(&recorder->stats, round_trip_ns);
    if (answered && options->timestamps != UNSET)
        recorder->stats.missing_stamps += sample->tx_stamp_ns == 0 || sample->rx_stamp_ns == 0;
    if (answered && options->txtime_ns != UNSET)
        recorder->stats.early_replies +=
            sample->received_ns < sample->scheduled_ns + options->txtime_ns;
    sample_file_add(&recorder->file, sample, options->period_ns);
}

static void drain(struct recorder *recorder, int64_t *synced_ns)
{
    struct sample batch[256] = {0};
    size_t count = ring_pop(&recorder->ring, batch, LENGTH(batch));

    /* Until a sample has come, the file belongs to the thread that creates it. */
    if (count == 0)
        return;
    do {
        for (size_t i = 0; i < count; i++)
            take(recorder, &batch[i]);
    } while (count == LENGTH(batch) && (count = ring_pop(&recorder->ring, batch, count)) > 0);
    sample_file_flush(&recorder->file);
    if (clock_now_ns() - *synced_ns >= SYNC_INTERVAL_NS) {
        sample_file_sync(&recorder->file);
        *synced_ns = clock_now_ns();
    }
    if (recorder->file.failure)
        atomic_store(&recorder->file_failed, true);
}

/* Sleeps until it is time to drain the ring. False when that will be the last time. */
static bool rest(struct recorder *recorder)
{
    bool fast = recorder->options->period_ns < 100 * MICROSECOND;
    struct timespec end = clock_timespec(clock_now_ns() + (fast ? 20 : 200) * MILLISECOND);

    pthread_mutex_lock(&recorder->mutex);
    if (!recorder->stopping)
        pthread_cond_timedwait(&recorder->wake, &recorder->mutex, &end);

    bool stopping = recorder->stopping;

    pthread_mutex_unlock(&recorder->mutex);
    return !stopping;
}

static void *write_samples(void *context)
{
    struct recorder *recorder = context;
    int64_t synced_ns = clock_now_ns();

    for (bool more = true; more;) {
        more = rest(recorder);
        drain(recorder, &synced_ns);
    }
    return NULL;
}

static bool start_writer(struct recorder *recorder, struct error *error)
{
    pthread_condattr_t monotonic;

    pthread_mutex_init(&recorder->mutex, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&recorder->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);

    recorder->running =
        background_start(&recorder->writer, "writer", write_samples, recorder, error);
    return recorder->running;
}

static bool place_writer(struct recorder *recorder, struct error *error)
{
    const struct options *options = recorder->options;
    cpu_set_t cpus = options->writer_cpus;

    if (CPU_COUNT(&cpus) == 0) {
        sched_getaffinity(0, sizeof(cpus), &cpus);
        if (options->cpu != UNSET && CPU_COUNT(&cpus) > 1)
            CPU_CLR((size_t)options->cpu, &cpus);
    }

    int failure = pthread_setaffinity_np(recorder->writer, sizeof(cpus), &cpus);

    if (failure)
        return FAIL(error, "--writer-cpus: %s. List a CPU that is online and in this cpuset",
                    strerror(failure));
    pthread_getaffinity_np(recorder->writer, sizeof(cpus), &recorder->writer_cpus);
    return true;
}

bool recorder_start(struct recorder *recorder, const struct options *options, int64_t burst,
                    struct error *error)
{
    recorder->options = options;
    return open_ring(recorder, burst, error) && start_writer(recorder, error) &&
           place_writer(recorder, error);
}

void recorder_add(struct recorder *recorder, const struct sample *sample)
{
    if (recorder->overruns > 0 || !ring_push(&recorder->ring, sample))
        recorder->overruns += sample->slots;
}

bool recorder_has_failed(const struct recorder *recorder)
{
    return recorder->overruns > 0 ||
           atomic_load_explicit(&recorder->file_failed, memory_order_relaxed);
}

bool recorder_stop(struct recorder *recorder, struct error *error)
{
    if (recorder->running) {
        pthread_mutex_lock(&recorder->mutex);
        recorder->stopping = true;
        pthread_cond_signal(&recorder->wake);
        pthread_mutex_unlock(&recorder->mutex);
        pthread_join(recorder->writer, NULL);
        recorder->running = false;
    }
    ring_close(&recorder->ring);
    if (recorder->overruns == 0)
        return true;
    return FAIL(
        error,
        "overrun: the writer thread fell %zu samples behind, so the run was cut short. Give "
        "it a free CPU (--writer-cpus), write to a faster disk, or lengthen --period",
        recorder->ring.size - 1);
}
