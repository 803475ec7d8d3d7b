#include "qdiscs.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum finding {
    FOUND,
    NOT_YET,
    NOT_THERE,
    FAILED, /* errno says why */
};

static bool is_timed(const struct nlmsghdr *qdisc)
{
    /* The kernel puts the kind first. */
    size_t at = NLMSG_SPACE(sizeof(struct tcmsg));
    const struct rtattr *first = (const struct rtattr *)((const char *)qdisc + at);

    if (qdisc->nlmsg_len < at + RTA_LENGTH(0) || first->rta_type != TCA_KIND)
        return false;

    size_t room = qdisc->nlmsg_len - at - RTA_LENGTH(0);

    return strncmp(RTA_DATA(first), "etf", room) == 0 ||
           strncmp(RTA_DATA(first), "taprio", room) == 0;
}

static enum finding read_batch(int fd)
{
    _Alignas(struct nlmsghdr) char batch[32768];
    ssize_t size = recv(fd, batch, sizeof(batch), 0);

    if (size < 0)
        return FAILED;
    /* NLMSG_OK and NLMSG_NEXT mix signs wherever ssize_t has 32 bits. */
    for (size_t at = 0; at + sizeof(struct nlmsghdr) <= (size_t)size;) {
        struct nlmsghdr *item = (struct nlmsghdr *)(batch + at);

        if (item->nlmsg_len < sizeof(*item) || item->nlmsg_len > (size_t)size - at)
            break;
        at += NLMSG_ALIGN(item->nlmsg_len);
        if (item->nlmsg_type == NLMSG_DONE)
            return NOT_THERE;
        if (item->nlmsg_type == NLMSG_ERROR) {
            errno = -((struct nlmsgerr *)NLMSG_DATA(item))->error;
            return FAILED;
        }
        if (is_timed(item))
            return FOUND;
    }
    return NOT_YET;
}

/* Any interface will do: the qdisc may be on the one below a VLAN, a bridge or a bond. */
bool qdiscs_check_timed(struct error *error)
{
    struct {
        struct nlmsghdr header;
        struct tcmsg body;
    } request = {.header = {.nlmsg_len = sizeof(request),
                            .nlmsg_type = RTM_GETQDISC,
                            .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP}};
    int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    enum finding finding =
        fd >= 0 && send(fd, &request, sizeof(request), 0) >= 0 ? NOT_YET : FAILED;

    while (finding == NOT_YET)
        finding = read_batch(fd);
    if (finding == FAILED)
        error_set(error, "--txtime: cannot list the qdiscs: %s", strerror(errno));
    if (finding == NOT_THERE)
        error_set(error, "--txtime: no interface has an etf or taprio qdisc, so launch times would "
                         "be ignored. Add one (`man tc-etf`), and reach it with --socket-priority");
    if (fd >= 0)
        close(fd);
    return finding == FOUND;
}
