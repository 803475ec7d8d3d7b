"""Where guests' packages come from: the Debian mirror that the controller's own apt uses."""

from __future__ import annotations

from jitterlab.common.shell import run

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_INHERITED = ("http::Proxy", "https::Proxy", "Check-Valid-Until", "Check-Date")


def sources(suite: str, mirror: str | None = None) -> list[str]:
    """apt source lines for mmdebstrap. None, which means its default, on other distributions."""
    if mirror:
        archives = {"Debian": mirror}
    else:
        listing = run("apt-get", "indextargets", "--format", "$(LABEL) $(REPO_URI)")
        archives = dict(line.rsplit(" ", 1) for line in listing.splitlines())
    if "Debian" not in archives:
        return []
    suites = {"Debian": suite, "Debian-Security": f"{suite}-security"}
    return [
        f"deb [signed-by={KEYRING}] {archives[label]} {name} main"
        for label, name in suites.items()
        if label in archives
    ]


def apt_options() -> list[str]:
    """mmdebstrap options that repeat the controller's proxy and snapshot settings."""
    lines = run("apt-config", "dump", *(f"Acquire::{name}" for name in _INHERITED)).splitlines()
    return [f"--aptopt={line}" for line in lines]
