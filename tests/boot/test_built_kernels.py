"""Built kernels on a host: which one a profile gets, among several that are installed."""

import pytest

from jitterlab.errors import LabError
from support.boards import Rocky

RT_A, RT_B, STOCK = (
    f"jitterlab-{name}-0000" for name in ("rt-" + "a" * 8, "rt-" + "b" * 8, "stock-" + "c" * 8)
)


class Builds(Rocky):
    """Takes .deb files. The loader with an entry for each kernel is the easiest to model."""

    manager = "apt-get"

    def run(self, *argv, timeout=0):
        name = argv[-1].rpartition("/")[2].removesuffix(".deb")
        if "install" in argv and argv[-1].endswith(".deb"):
            self.packages.append(f"linux-image-6.12.0-{name}")
            self.add_kernel(f"6.12.0-{name}")
            return ""
        if argv[0] == "dpkg-deb":
            return argv[2].rpartition("/")[2]
        if "--listfiles" in argv:
            return f"/boot/vmlinuz-6.12.0-{name}\n"
        return super().run(*argv)


@pytest.fixture
def boots(roles_on):
    board, roles = roles_on(Builds)

    def boots(kernel, build=None):
        roles.install(kernel, [f"{build}.deb"] if build else [])
        roles.select(kernel)
        return board.release

    boots.board = board
    return boots


def test_a_build_is_booted_only_for_its_own_profile(boots):
    for kernel, build in (("rt", RT_A), ("stock", STOCK), ("rt", RT_B), ("rt", RT_A)):
        assert boots(kernel, build) == f"6.12.0-{build}"
    assert boots("rt") == Builds.rt
    assert boots("stock", STOCK) == f"6.12.0-{STOCK}"
    assert boots("stock") == Builds.stock


def test_another_architecture_is_refused_untouched(boots):
    boots.board.architecture = "aarch64"
    files = boots.board.files()
    with pytest.raises(LabError, match="x86-64 only, and this host is aarch64"):
        boots("rt", RT_A)
    assert boots.board.files() == files
