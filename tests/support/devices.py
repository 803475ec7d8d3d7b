"""Guests with GPIO lines and a PCI card."""

from contextlib import contextmanager
from pathlib import Path

from jitterlab.kernel import build
from jitterlab.kernel.recipe import recipe_of
from jitterlab.plan.profiles import load_profile
from support.guests import running_lab

CHIP, CARD = "/dev/gpiochip0", "/dev/uio0"
EDU_REGISTERS = "doorbell=0x60:1,status=0x24:1,reply=0x64:1"
BUILD_TIMEOUT_S = 3 * 3600
"""For a test that may be the first to need a kernel."""

_UNIT = """\
[Unit]
After=lab-guest-identity.service
[Service]
{service}
[Install]
WantedBy=multi-user.target
"""


def _start_at_every_boot(guest, name, *service):
    guest.ssh(
        f"cat >/etc/systemd/system/{name}.service && systemctl enable --now {name}",
        stdin=_UNIT.format(service="\n".join(service)),
    )


def bind_edu(guest):
    """Make CARD of the ``edu`` device that ``running_lab(edu=True)`` gave the guest."""
    bind = "modprobe uio_pci_generic; echo 1234 11e8 >/sys/bus/pci/drivers/uio_pci_generic/new_id"
    _start_at_every_boot(guest, "lab-edu", "Type=oneshot", f"ExecStart=/bin/sh -c '{bind}'")


def lay_wires(guest, *wires):
    """Make CHIP, with wires as wire.py takes them. The guest's kernel needs gpio-sim."""
    guest.put(Path(__file__).with_name("wire.py"), "/usr/local/lib/wire.py")
    _start_at_every_boot(
        guest,
        "lab-wire",
        f"ExecStart=/usr/bin/python3 -IS /usr/local/lib/wire.py {' '.join(wires)}",
        f"ExecStartPost=/bin/sh -c 'until [ -e {CHIP} ]; do sleep 0.2; done'",
        # Above the probe, which may be polling.
        "CPUSchedulingPolicy=fifo",
        "CPUSchedulingPriority=90",
    )


def build_kernel(profile):
    """Ahead of the guests, which would only compete with the compiler."""
    return build.ensure(recipe_of(load_profile(profile).settings))


@contextmanager
def device_lab(folder, roles=("client",), *, profile="gpio-sim", **options):
    """Guests that run the profile's built kernel, each with CARD and CHIP.

    Two guests are cross-wired, each from its line 0 to the other's line 1. A lone guest has
    ``--lines 0,1`` cross-wired with ``--lines 2,3``, and a jumper on ``--lines 4,5``.
    """
    build_kernel(profile)
    with running_lab(folder, roles, edu=True, **options) as lab:
        lab.playbook("provision", profile=profile, allow_reboot=True)
        guests = [lab[role] for role in roles]
        for guest, other in zip(guests, reversed(guests), strict=True):
            bind_edu(guest)
            if guest is other:
                lay_wires(guest, "0:127.0.0.1:3", "2:127.0.0.1:1", "4:127.0.0.1:5")
            else:
                lay_wires(guest, f"0:{other.address}:1")
        yield lab
