#include "card.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int card_open(const char *path, int flags, struct error *error)
{
    int fd = open(path, flags | O_CLOEXEC);

    if (fd < 0) {
        error_set(error, "cannot open %s: %s", path, strerror(errno));
    } else if (flock(fd, LOCK_EX | LOCK_NB) != 0) {
        error_set(error, "%s is in use by another program", path);
        close(fd);
        return -1;
    }
    return fd;
}

bool aperture_open(struct aperture *aperture, int fd, struct region region, uint32_t last_offset,
                   const char *name, struct error *error)
{
    int64_t length = region.skip + last_offset + 4;
    struct stat status;

    if (region.size == UNSET && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        region.size = status.st_size;
    if (region.size != UNSET && length > region.size)
        return FAIL(error, "--registers: offset %#x is beyond the %#llx bytes of %s", last_offset,
                    (long long)(region.size - region.skip), name);

    void *pages = mmap(NULL, (size_t)length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd,
                       region.start);

    if (pages == MAP_FAILED)
        return FAIL(error, "cannot map %s up to offset %#x: %s", name, last_offset,
                    strerror(errno));
    *aperture = (struct aperture){pages, (size_t)length, (uint32_t *)pages + region.skip / 4};
    return true;
}

void aperture_close(struct aperture *aperture)
{
    if (aperture->pages)
        munmap(aperture->pages, aperture->length);
}
