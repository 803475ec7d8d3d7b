/* A lock-free queue of samples from one producer to one consumer. */
#pragma once

#include <stdatomic.h>

#include "failure.h"
#include "sample.h"

struct ring {
    uint8_t *samples;
    size_t sample_bytes;
    size_t size; /* one more than it holds */
    atomic_size_t head;
    atomic_size_t tail;
};

/* Only the first `sample_bytes` of each sample pass through. */
bool ring_open(struct ring *ring, size_t capacity, size_t sample_bytes, struct error *error);
void ring_close(struct ring *ring);

/* False when the ring is full. Never waits. */
bool ring_push(struct ring *ring, const struct sample *sample);

/* Takes up to `most` samples and returns how many. */
size_t ring_pop(struct ring *ring, struct sample *samples, size_t most);
