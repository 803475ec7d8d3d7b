"""Linux built from source, and booted in a guest. The builds are cached between runs."""

import pytest

from jitterlab.errors import InputError
from jitterlab.kernel import build
from jitterlab.kernel.recipe import recipe_of
from support.devices import BUILD_TIMEOUT_S, build_kernel

pytestmark = [pytest.mark.vm, pytest.mark.timeout(BUILD_TIMEOUT_S)]

PROFILES = ("onarheim-kernel", "onarheim-no-thread", "silva-stripped")

# Watches line 7 for rising edges alone, which even a sleeping chip can report without a thread.
EDGES = """
import fcntl, glob, os, pathlib, select, struct, threading
request = bytearray(592)  # struct gpio_v2_line_request
struct.pack_into("I", request, 0, 7)
struct.pack_into("32sQ", request, 256, b"edges", 4 | 16)
struct.pack_into("I", request, 560, 1)
fcntl.ioctl(os.open("/dev/gpiochip0", os.O_RDWR), 0xC250B407, request)
(line,) = struct.unpack_from("i", request, 588)
(pull,) = pathlib.Path("/sys/devices/platform").glob("gpio-sim.0/*/sim_gpio7/pull")
for number in range(1, 21):
    pull.write_text("pull-down")
    threading.Timer(0.05, pull.write_text, ["pull-up"]).start()
    if number % 2:
        assert select.select([line], [], [], 60)[0]
    assert struct.unpack_from("I", os.read(line, 48), 20) == (number,)
print(sum("-edges" in open(name).read() for name in glob.glob("/proc/[0-9]*/comm")))
"""


def test_an_option_without_its_dependency_stops_the_build():
    recipe = recipe_of({"kernel": "rt", "kernel.config.IGB": "y", "kernel.config.HZ": 1000})
    with pytest.raises(InputError, match=r"(?s)IGB is n, not y: it depends on PCI.*HZ is 250"):
        build.ensure(recipe)


def test_each_profile_boots_its_own_kernel_and_restore_removes_them(start_lab):
    names = {profile: build_kernel(profile).stem for profile in PROFILES}
    lab = start_lab(devices=True)
    guest = lab["client"]
    state = "uname -r; ls /boot /lib/modules; dpkg-query -W"
    first = guest.ssh(state)

    def provision(profile):
        lab.playbook("provision", profile=profile, allow_reboot=True)
        assert guest.ssh("uname -r").strip().endswith(names[profile])
        return guest.ssh("uname -v; cat /boot/config-$(uname -r)")

    assert {"PREEMPT_RT", "CONFIG_GPIO_SYSFS=y"} <= set(provision("onarheim-kernel").split())
    assert guest.ssh("cat /sys/devices/system/cpu/nohz_full") == "1\n"
    assert guest.ssh("python3 -IS -", stdin=EDGES) == "1\n"
    wrong = lab.playbook("verify", profile="onarheim-no-thread", check=False)
    assert "kernel.build (reboot-needed)" in " ".join(wrong.output.split())

    provision("onarheim-no-thread")
    assert guest.ssh("python3 -IS -", stdin=EDGES) == "0\n"
    assert not guest.ssh("dmesg | grep -E 'BUG|WARNING'", check=False)

    assert not {"PREEMPT_RT", "CONFIG_GPIOLIB=y"} & set(provision("silva-stripped").split())
    assert lab.playbook("provision", profile="silva-stripped").changed == {"client": 0}

    lab.playbook("restore", allow_reboot=True)
    assert guest.ssh(state) == first
