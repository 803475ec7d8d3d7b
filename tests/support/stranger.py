"""A machine with one more user, who has sudo. It exists only in a mount namespace."""

import shlex
import stat
import subprocess
import sys
from pathlib import Path

from support.lab import REPO

USER, UID, PASSWORD = "stranger", 54321, "open sesame"


def on_a_private_machine(folder, user, argv, **options):
    """Run ``argv`` in ``folder / user``. Changes to /etc and /var/lib end with it."""
    home = folder / user
    home.mkdir(exist_ok=True)
    needed = [Path(sys.base_prefix).resolve(), Path(sys.prefix).resolve(), REPO]
    closed = {
        p for path in needed for p in (path, *path.parents) if not p.stat().st_mode & stat.S_IXOTH
    }
    lines = ["set -e", f"mkdir -p {folder}/layers", f"mount -t tmpfs none {folder}/layers"]
    for number, path in enumerate(["/etc", "/var/lib", "/var/log", *sorted(closed)]):
        upper, work = (f"{folder}/layers/{kind}{number}" for kind in ("upper", "work"))
        lines += [
            f"mkdir -m 755 {upper} {work}",
            f"mount -t overlay -o lowerdir={path},upperdir={upper},workdir={work} none {path}",
        ]
    lines += [
        f"useradd --no-log-init --uid {UID} --home-dir {home} {USER}",
        f"echo '{USER}:{PASSWORD}' | chpasswd",
        f"echo '{USER} ALL=(ALL) ALL' >/etc/sudoers.d/{USER}",
        f"chown -R {user}: {home}",
        f"cd {home}",
        f"unset XDG_CACHE_HOME SUDO_USER; export HOME={home} USER={user} LOGNAME={user}",
        "ulimit -S -r 0",
        f"exec setpriv --reuid {user} --regid {user} --init-groups {shlex.join(map(str, argv))}",
    ]
    return subprocess.run(
        ["unshare", "--mount", "bash", "-c", "\n".join(lines)],
        start_new_session=True,  # Without a terminal, a password is read from standard input.
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )
