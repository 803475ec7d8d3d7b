"""The names of the system calls in which a thread can wait or end. Events have only numbers."""

from __future__ import annotations

_X86_64 = """
    read:0 write:1 open:2 close:3 poll:7 mmap:9 mprotect:10 munmap:11 brk:12 ioctl:16 pread64:17
    pwrite64:18 readv:19 writev:20 select:23 sched_yield:24 msync:26 madvise:28 pause:34
    nanosleep:35 connect:42 accept:43 sendto:44 recvfrom:45 sendmsg:46 recvmsg:47 clone:56
    wait4:61 semop:65 msgrcv:70 fcntl:72 flock:73 fsync:74 fdatasync:75 ftruncate:77 rename:82
    unlink:87 rt_sigtimedwait:128 rt_sigsuspend:130 mlock:149 mlockall:151 sync:162 futex:202
    io_getevents:208 restart_syscall:219 semtimedop:220 clock_nanosleep:230 epoll_wait:232
    mq_timedsend:242 mq_timedreceive:243 openat:257 unlinkat:263 renameat:264 pselect6:270
    ppoll:271 sync_file_range:277 epoll_pwait:281 fallocate:285 accept4:288 recvmmsg:299
    syncfs:306 sendmmsg:307 io_uring_enter:426 epoll_pwait2:441 exit_group:231
    clock_gettime:228
"""
_GENERIC = """
    io_getevents:4 epoll_pwait:22 fcntl:25 ioctl:29 flock:32 unlinkat:35 renameat:38
    ftruncate:46 fallocate:47 openat:56 close:57 read:63 write:64 readv:65 writev:66 pread64:67
    pwrite64:68 pselect6:72 ppoll:73 sync:81 fsync:82 fdatasync:83 sync_file_range:84 futex:98
    nanosleep:101 clock_nanosleep:115 sched_yield:124 restart_syscall:128 rt_sigsuspend:133
    rt_sigtimedwait:137 mq_timedsend:182 mq_timedreceive:183 msgrcv:188 semtimedop:192 semop:193
    accept:202 connect:203 sendto:206 recvfrom:207 sendmsg:211 recvmsg:212 brk:214 munmap:215
    clone:220 mmap:222 mprotect:226 msync:227 mlock:228 mlockall:230 madvise:233 accept4:242
    recvmmsg:243 wait4:260 syncfs:267 sendmmsg:269 io_uring_enter:426 epoll_pwait2:441
    exit_group:94 clock_gettime:113
"""
_ARM = """
    restart_syscall:0 read:3 write:4 open:5 close:6 unlink:10 pause:29 sync:36 rename:38 brk:45
    ioctl:54 fcntl:55 munmap:91 ftruncate:93 wait4:114 fsync:118 clone:120 mprotect:125
    _newselect:142 flock:143 msync:144 readv:145 writev:146 fdatasync:148 mlock:150 mlockall:152
    sched_yield:158 nanosleep:162 poll:168 rt_sigtimedwait:177 rt_sigsuspend:179 pread64:180
    pwrite64:181 mmap2:192 madvise:220 fcntl64:221 futex:240 io_getevents:245 epoll_wait:252
    clock_nanosleep:265 mq_timedsend:276 mq_timedreceive:277 connect:283 accept:285 send:289
    sendto:290 recv:291 recvfrom:292 sendmsg:296 recvmsg:297 semop:298 msgrcv:302 semtimedop:312
    openat:322 unlinkat:328 renameat:329 pselect6:335 ppoll:336 epoll_pwait:346 fallocate:352
    recvmmsg:365 accept4:366 syncfs:373 sendmmsg:374 clock_nanosleep_time64:407
    pselect6_time64:413 ppoll_time64:414 recvmmsg_time64:417 mq_timedreceive_time64:419
    rt_sigtimedwait_time64:421 futex_time64:422 io_uring_enter:426 epoll_pwait2:441 exit_group:248
"""
NUMBERS = {
    machine: {name: int(number) for name, number in (pair.split(":") for pair in table.split())}
    for machine, table in {62: _X86_64, 183: _GENERIC, 243: _GENERIC, 40: _ARM}.items()
}
"""By the ``e_machine`` of a program's file: x86-64, arm64, RISC-V and 32-bit Arm."""


def names_on(machine: int) -> dict[int, str]:
    """A 32-bit machine has some calls twice, for two sizes of time."""
    return {n: name.removesuffix("_time64") for name, n in NUMBERS.get(machine, {}).items()}


def name_of(number: int, names: dict[int, str]) -> str:
    return names.get(number, f"system call {number}")
