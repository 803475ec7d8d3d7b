# Onarheim's best placement against each stressor of Listing B.1, whose misprints memtrash and
# tlb-shutdown are mended. A stressor that the server lacks is skipped with that reason, and so is
# one that could bring it down, unless you add -e allow_risky=true.
description: Onarheim 2024, Ethernet round trips on isolated CPUs against each stress-ng stressor
profile: onarheim
probe: {period: 10ms}
duration: 1m
# Many stressors pass themselves over unless they are root.
server: {load: {name: stressor, user: root}}
matrix:
  transport: [udp, tcp]
  server.load.stressor: [
    access, affinity, alarm, atomic, bad-altstack, bigheap, branch, brk, bsearch, cache,
    cacheline, chattr, chdir, chmod, chown, chroot, clock, clone, close, context, copy-file, cpu,
    crypt, cyclic, daemon, dekker, dentry, dev, dev-shm, dir, dirdeep, dirmany, dnotify, dup,
    dynlib, enosys, env, epoll, eventfd, exit-group, fallocate, fanotify, far-branch, fault,
    fcntl, fifo, file-ioctl, filename, flock, flushcache, fork, forkheavy, fp, fp-error, fpunch,
    fsize, fstat, full, funccall, funcret, futex, get, getdent, getrandom, goto, handle, hash,
    hdd, hsearch, icache, icmp-flood, inode-flags, inotify, io, iomix, ioprio, itimer, kcmp, kill,
    klog, lease, link, list, locka, lockbus, lockf, lockofd, longjmp, loop, lsearch, madvise,
    malloc, matrix, matrix-3d, mcontend, memcpy, memfd, memhotplug, memrate, memthrash, mincore,
    misaligned, mknod, mlock, mmap, mmapaddr, mmapfixed, mmapfork, mmaphuge, mmapmany, mprotect,
    mq, mremap, msg, msync, msyncmany, munmap, mutex, nanosleep, netdev, netlink-task, nice, nop,
    "null", numa, opcode, open, pagemove, pageswap, pci, personality, peterson, physpage, pipe,
    pipeherd, pkey, poll, prctl, prefetch, priv-instr, procfs, pthread, ptrace, pty, qsort,
    randlist, ramfs, rawpkt, rawsock, rawudp, readahead, reboot, regs, remap, rename, resched,
    resources, revio, ring-pipe, rlimit, rmap, rotate, schedpolicy, seal, seek, sem, sem-sysv,
    sendfile, session, set, shellsort, shm, shm-sysv, sigabrt, sigchld, sigfd, sigfpe, sigio,
    signal, signest, sigpending, sigpipe, sigq, sigrt, sigsegv, sigsuspend, sigtrap, skiplist,
    sleep, sock, sockabuse, sockdiag, sockfd, sockpair, sockmany, sparsematrix, splice, stack,
    stackmmap, str, stream, switch, symlink, sync-file, syncload, sysbadaddr, syscall, sysinfo,
    sysfs, tee, timer, timerfd, tlb-shootdown, tmpfs, touch, tree, tsearch, tun, udp, udp-flood,
    umount, unshare, urandom, utime, vdso, vecfp, vecmath, vecshuf, vecwide, vfork, vforkmany, vm,
    vm-addr, vm-rw, vm-segv, vm-splice, wait, waitcpu, yield, zero, zlib, zombie
  ]
