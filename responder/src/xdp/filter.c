#include "filter.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/if_link.h>
#include <string.h>
#include <unistd.h>

#include "transport/ethernet.h"

#define LOAD(size, to, from, at)                                                                   \
    {                                                                                              \
        BPF_LDX | BPF_MEM | (size), to, from, at, 0                                                \
    }
#define COPY(to, from)                                                                             \
    {                                                                                              \
        BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0                                                \
    }
#define SET(to, value)                                                                             \
    {                                                                                              \
        BPF_ALU64 | BPF_MOV | BPF_K, to, 0, 0, value                                               \
    }
#define ADD(to, value)                                                                             \
    {                                                                                              \
        BPF_ALU64 | BPF_ADD | BPF_K, to, 0, 0, value                                               \
    }
#define SKIP_IF_ABOVE(a, b, count)                                                                 \
    {                                                                                              \
        BPF_JMP | BPF_JGT | BPF_X, a, b, count, 0                                                  \
    }
#define SKIP_UNLESS(a, value, count)                                                               \
    {                                                                                              \
        BPF_JMP | BPF_JNE | BPF_K, a, 0, count, value                                              \
    }
#define SET_MAP(to, fd)                                                                            \
    {BPF_LD | BPF_DW | BPF_IMM, to, BPF_PSEUDO_MAP_FD, 0, fd},                                     \
    {                                                                                              \
        0                                                                                          \
    }
#define CALL(function)                                                                             \
    {                                                                                              \
        BPF_JMP | BPF_CALL, 0, 0, 0, function                                                      \
    }
#define RETURN                                                                                     \
    {                                                                                              \
        BPF_JMP | BPF_EXIT, 0, 0, 0, 0                                                             \
    }

/* Written as instructions, so that building the probe needs no compiler for BPF. */
static int load_program(int map_fd)
{
    const struct bpf_insn program[] = {
        SET(BPF_REG_0, XDP_PASS),
        LOAD(BPF_W, BPF_REG_2, BPF_REG_1, offsetof(struct xdp_md, data)),
        LOAD(BPF_W, BPF_REG_3, BPF_REG_1, offsetof(struct xdp_md, data_end)),
        COPY(BPF_REG_4, BPF_REG_2),
        ADD(BPF_REG_4, ETH_HLEN),
        SKIP_IF_ABOVE(BPF_REG_4, BPF_REG_3, 7),
        LOAD(BPF_H, BPF_REG_4, BPF_REG_2, 2 * ETH_ALEN),
        SKIP_UNLESS(BPF_REG_4, htons(RAW_ETHERTYPE), 5),
        LOAD(BPF_W, BPF_REG_2, BPF_REG_1, offsetof(struct xdp_md, rx_queue_index)),
        SET_MAP(BPF_REG_1, map_fd), /* two instructions */
        SET(BPF_REG_3, XDP_PASS),   /* on a queue without a socket */
        CALL(BPF_FUNC_redirect_map),
        RETURN,
    };

    return bpf_prog_load(BPF_PROG_TYPE_XDP, "jitterprobe", "", program, LENGTH(program), NULL);
}

static const char *remedy(int cause)
{
    switch (cause) {
    case EPERM:
        return "Run as root, or grant CAP_BPF and CAP_NET_ADMIN";
    case EBUSY:
    case EEXIST:
        return "It has an XDP program already (`ip link`), perhaps another probe's";
    default:
        return "It needs Linux 5.9 or later. If the driver lacks XDP, use --xdp-mode generic";
    }
}

int filter_attach(int socket_fd, int interface_index, const struct options *options,
                  struct error *error)
{
    struct bpf_link_create_opts how;
    uint32_t queue = (uint32_t)options->xdp_queue;
    int map_fd = bpf_map_create(BPF_MAP_TYPE_XSKMAP, "jitterprobe", sizeof(queue),
                                sizeof(socket_fd), queue + 1, NULL);
    int program_fd = -1;
    int link_fd = -1;

    memset(&how, 0, sizeof(how)); /* libbpf checks the padding too */
    how.sz = sizeof(how);
    how.flags = options->xdp_mode == XDP_MODE_GENERIC ? XDP_FLAGS_SKB_MODE : XDP_FLAGS_DRV_MODE;
    if (map_fd >= 0 && bpf_map_update_elem(map_fd, &queue, &socket_fd, BPF_ANY) == 0)
        program_fd = load_program(map_fd);
    if (program_fd >= 0)
        link_fd = bpf_link_create(program_fd, interface_index, BPF_XDP, &how);
    if (link_fd < 0)
        error_set(error, "--transport xdp: cannot attach a program to %s: %s. %s",
                  options->interface, strerror(errno), remedy(errno));
    if (program_fd >= 0)
        close(program_fd);
    if (map_fd >= 0)
        close(map_fd);
    return link_fd < 0 ? -1 : link_fd;
}
