"""Guests with GPIO lines and a PCI card."""

from contextlib import contextmanager

from jitterlab.kernel import build
from jitterlab.kernel.recipe import recipe_of
from jitterlab.plan.profiles import load_profile
from support.guests import running_lab

EDU_REGISTERS = "doorbell=0x60:1,status=0x24:1,reply=0x64:1"
BUILD_TIMEOUT_S = 3 * 3600
"""For a test that may be the first to need a kernel."""


def build_kernel(profile):
    """Ahead of the guests, which would only compete with the compiler."""
    return build.ensure(recipe_of(load_profile(profile).settings))


@contextmanager
def device_lab(folder, roles=("client",), *, profile="gpio-sim", **options):
    """Guests that run the profile's built kernel, each with the card and the wired lines."""
    build_kernel(profile)
    with running_lab(folder, roles, devices=True, **options) as lab:
        lab.playbook("provision", profile=profile, allow_reboot=True)
        yield lab
