"""The real tar, patch, make and dpkg-deb on a toy source. tests/vm builds Linux itself."""

import lzma
import subprocess
import tarfile

import pytest

from jitterlab.errors import InputError, LabError
from jitterlab.kernel import build, kconfig
from jitterlab.kernel.recipe import recipe_of
from jitterlab.plan.profiles import check_settings

KCONFIG = """\
config PREEMPT_RT
	bool "RT"
config IGB
	tristate "A card"
	depends on PCI && \\
		ETHERNET
	help
		depends on is only prose here.
config HZ
	int
config START
	hex "An address"
config CMDLINE
	string "Arguments"
"""
# It drops IGB and HZ, as kconfig drops what it cannot set, and its image is its one source file.
MAKEFILE = """\
allnoconfig:
	cp $(KCONFIG_ALLCONFIG) $(O)/.config
olddefconfig:
	sed -i '/_IGB=/d; /_HZ=/d' $(O)/.config
bzImage:
	! grep broken main.c
	mkdir -p $(O)/arch/x86/boot $(O)/include/config
	cp main.c $(O)/arch/x86/boot/bzImage
	echo 6.12.0$(LOCALVERSION) >$(O)/include/config/kernel.release
	cd $(O) && touch System.map modules.builtin modules.builtin.modinfo
"""


@pytest.fixture
def build_with(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(build, "_check_controller", lambda cache: None)
    source = tmp_path / "linux"
    source.mkdir()
    minimal = "".join(f'config {name}\n\tbool "it"\n' for name in kconfig.minimal())
    for name, text in (("Kconfig", minimal + KCONFIG), ("Makefile", MAKEFILE), ("main.c", "old\n")):
        (source / name).write_text(text)
    with tarfile.open(tmp_path / "linux.tar", "w") as archive:
        archive.add(source, "linux")

    def build_with(*patches, say=print, **options):
        settings = {"kernel": "rt", "kernel.source": str(tmp_path / "linux.tar")}
        settings |= {"kernel.patches": list(patches), "kernel.config": options or {"PCI": "y"}}
        return build.ensure(recipe_of(check_settings(settings)), say=say)

    return build_with


@pytest.fixture
def patch(tmp_path):
    def patch(old, new):
        path = tmp_path / f"{old}-{new}.patch.xz"
        text = f"--- a/main.c\n+++ b/main.c\n@@ -1 +1 @@\n-{old}\n+{new}\n"
        path.write_bytes(lzma.compress(text.encode()))
        return str(path)

    return patch


def boot_file(deb, kind):
    subprocess.run(["dpkg-deb", "--extract", deb, deb.with_suffix("")], check=True)
    return (deb.with_suffix("") / f"boot/{kind}-6.12.0-{deb.stem}").read_text()


def test_the_package_has_the_options_and_is_built_once(build_with):
    options, said = {"START": 4096, "CMDLINE": 5}, []
    deb = build_with(**options)
    lines = {"CONFIG_PREEMPT_RT=y", "CONFIG_EXT4_FS=y", "CONFIG_START=0x1000", 'CONFIG_CMDLINE="5"'}
    assert lines <= set(boot_file(deb, "config").splitlines())
    assert build_with(say=said.append, **options) == deb
    assert not said


def test_variants_share_a_tree_and_get_only_their_own_patches(build_with, patch, tmp_path):
    first, second = patch("old", "new"), patch("new", "newer")
    assert boot_file(build_with(first, second), "vmlinuz") == "newer\n"
    (marker,) = (folder / "kept.o" for folder in tmp_path.glob("cache/*/kernels/*/rt"))
    marker.touch()
    assert boot_file(build_with(first), "vmlinuz") == "new\n"
    assert boot_file(build_with(patch("old", "other")), "vmlinuz") == "other\n"
    assert boot_file(build_with(), "vmlinuz") == "old\n"
    assert marker.exists()


def test_a_failed_build_leaves_no_package_and_spoils_no_other(build_with, patch, tmp_path):
    with pytest.raises(InputError, match=r"(?s)absent-new.patch.xz does not apply.*FAILED"):
        build_with(patch("absent", "new"))
    with pytest.raises(LabError, match=r"(?s)building the kernel failed.*broken"):
        build_with(patch("old", "broken"))
    assert not list(tmp_path.rglob("*.deb"))
    assert boot_file(build_with(), "vmlinuz") == "old\n"


def test_a_tree_left_half_patched_is_unpacked_anew(build_with, patch, tmp_path):
    build_with(patch("old", "new"))
    (source,) = tmp_path.glob("cache/*/kernels/*/source")
    (source / "main.c").write_text("half\n")
    (source.parent / "unsettled").touch()
    assert boot_file(build_with(), "vmlinuz") == "old\n"


def test_options_that_did_not_take_effect_are_an_error(build_with):
    with pytest.raises(InputError) as refusal:
        build_with(IGB="y", HZ=1000, CPUSET="n")
    assert str(refusal.value).splitlines()[1:] == [
        "  IGB is n, not y: it depends on PCI && ETHERNET, and on the menu that it is in",
        "  HZ is n, not 1000: it has no prompt, and follows from other options",
        "  unknown kernel option 'CPUSET'; did you mean 'CPUSETS'?",
    ]


def test_missing_tools_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(build, "which", lambda tool: tool not in ("flex", "bc"))
    with pytest.raises(LabError, match="needs flex, bc;"):
        build.ensure(recipe_of({"kernel": "rt", "kernel.config.IGB": "y"}))
