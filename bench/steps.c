/*
 * Counts what a program does between the two timestamps of a round trip, by stepping through its
 * first thread. It prints "instructions system-calls" for each. For x86-64 only.
 *
 *   steps PROGRAM [ARGUMENT...]
 *
 * The timestamps are the last visit to the vDSO before a send, and the first after its reply.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

struct range {
    unsigned long long start, end;
};

static struct range vdso_of(pid_t pid)
{
    struct range found = {0};
    char line[512];

    snprintf(line, sizeof(line), "/proc/%d/maps", pid);

    FILE *maps = fopen(line, "r");

    if (!maps)
        err(1, "%s", line);
    while (fgets(line, sizeof(line), maps)) {
        char *rest;

        if (!strstr(line, "[vdso]"))
            continue;
        found.start = strtoull(line, &rest, 16);
        found.end = strtoull(rest + 1, NULL, 16);
    }
    fclose(maps);
    return found;
}

/* Runs on to the next stop of our own making, and passes signals on. False once it has ended. */
static bool advance(pid_t pid, int request, struct user_regs_struct *registers)
{
    int status;
    long pending = 0;

    do {
        ptrace(request, pid, NULL, pending);
        if (waitpid(pid, &status, 0) < 0 || !WIFSTOPPED(status))
            return false;
        pending = WSTOPSIG(status);
    } while (pending != SIGTRAP);
    return ptrace(PTRACE_GETREGS, pid, NULL, registers) == 0;
}

static bool is_send(const struct user_regs_struct *registers)
{
    return registers->orig_rax == SYS_sendto || registers->orig_rax == SYS_sendmsg;
}

static bool is_reply(const struct user_regs_struct *registers)
{
    return registers->orig_rax == SYS_recvfrom && (long long)registers->rax > 0;
}

int main(int argc, char *argv[])
{
    if (argc < 2)
        errx(2, "usage: steps PROGRAM [ARGUMENT...]");

    pid_t pid = fork();

    if (pid == 0) {
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execvp(argv[1], argv + 1);
        err(1, "%s", argv[1]);
    }
    waitpid(pid, NULL, 0);

    struct range vdso = vdso_of(pid);
    struct user_regs_struct registers = {0};
    long instructions = 0;
    long calls = 0;
    bool sent = false;
    bool received = false;

    /* Stepping through the set-up would take minutes. */
    while (advance(pid, PTRACE_SYSCALL, &registers) && !is_send(&registers))
        continue;
    for (bool whole = false; advance(pid, PTRACE_SINGLESTEP, &registers);) {
        if (registers.rip < vdso.start || registers.rip >= vdso.end || (sent && !received)) {
            instructions++;
            calls += (long long)registers.orig_rax >= 0;
            sent |= is_send(&registers);
            received |= sent && is_reply(&registers);
            continue;
        }
        if (sent && whole)
            printf("%ld %ld\n", instructions, calls);
        instructions = calls = 0;
        sent = received = false;
        whole = true;
    }
    return 0;
}
