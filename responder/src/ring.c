#include "ring.h"

#include <stdlib.h>
#include <string.h>

#include "pages.h"

bool ring_open(struct ring *ring, size_t capacity, size_t sample_bytes, struct error *error)
{
    ring->sample_bytes = sample_bytes;
    ring->size = capacity + 1;
    atomic_init(&ring->head, 0);
    atomic_init(&ring->tail, 0);
    ring->samples = pages_allocate(ring->size * sample_bytes, error);
    return ring->samples != NULL;
}

void ring_close(struct ring *ring)
{
    free(ring->samples);
}

static size_t after(const struct ring *ring, size_t index)
{
    return index + 1 == ring->size ? 0 : index + 1;
}

bool ring_push(struct ring *ring, const struct sample *sample)
{
    size_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);

    if (after(ring, head) == atomic_load_explicit(&ring->tail, memory_order_acquire))
        return false;
    memcpy(ring->samples + head * ring->sample_bytes, sample, ring->sample_bytes);
    atomic_store_explicit(&ring->head, after(ring, head), memory_order_release);
    return true;
}

size_t ring_pop(struct ring *ring, struct sample *samples, size_t most)
{
    size_t head = atomic_load_explicit(&ring->head, memory_order_acquire);
    size_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
    size_t taken = 0;

    for (; tail != head && taken < most; tail = after(ring, tail))
        memcpy(&samples[taken++], ring->samples + tail * ring->sample_bytes, ring->sample_bytes);
    atomic_store_explicit(&ring->tail, tail, memory_order_release);
    return taken;
}
