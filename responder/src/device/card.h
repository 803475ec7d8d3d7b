/* What the PCIe transports share: sole use of a device file, and a window of registers. */
#pragma once

#include <endian.h>
#include <sys/types.h>

#include "spec.h"

/* Starts zeroed. */
struct aperture {
    void *pages;
    size_t length;
    volatile uint32_t *words;
};

/* Where in a file the registers are. */
struct region {
    off_t start;  /* as mmap() takes it */
    int64_t skip; /* from there to register 0 */
    int64_t
        size; /* from there to the end; UNSET for a plain file's, or to leave it to the driver */
};

/* The descriptor, or -1. A second probe on the file would take the first one's interrupts. */
int card_open(const char *path, int flags, struct error *error);

/* Maps the region up to the register at `last_offset`. `name` is for errors. */
bool aperture_open(struct aperture *aperture, int fd, struct region region, uint32_t last_offset,
                   const char *name, struct error *error);
void aperture_close(struct aperture *aperture);

static inline void aperture_write(const struct aperture *aperture, const struct word *word)
{
    aperture->words[word->offset / 4] = htole32(word->value);
}

static inline uint32_t aperture_read(const struct aperture *aperture, const struct word *word)
{
    return le32toh(aperture->words[word->offset / 4]);
}
