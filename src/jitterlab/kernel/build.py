"""Configures and compiles a recipe, unless its package is in the cache."""

from __future__ import annotations

import os
import platform
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from jitterlab.cache import cache_folder, tail
from jitterlab.common.built import ARCHITECTURE
from jitterlab.common.shell import run, tool_path, which
from jitterlab.common.units import format_span
from jitterlab.errors import InputError, LabError
from jitterlab.kernel import kconfig, package, tree
from jitterlab.kernel.recipe import Recipe

_TOOLS = ("make", "gcc", "flex", "bison", "bc", "patch", "tar", "xz", "dpkg-deb")
_MAKE_TIMEOUT_S = 6 * 3600


def ensure(recipe: Recipe, *, jobs: int = 0, say: Callable[[str], None] = print) -> Path:
    """The recipe's package. Callers that need the same source wait for one another."""
    cache = cache_folder().absolute() / "kernels"
    deb = cache / recipe.file_name
    if deb.exists():
        return deb
    _check_controller(cache)
    folder = cache / tree.folder_name(recipe.source)
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not deb.exists():
            log, started = deb.with_suffix(".log"), time.monotonic()
            say(f"Building {recipe.name} from {recipe.source}; follow it in {log}")
            log.write_text("")
            source = tree.prepare(folder, recipe.source, recipe.patches)
            # Nearly every file depends on the preemption model, so each has its own objects.
            make = _Make(source, folder / recipe.flavour, recipe.name, log)
            _configure(make, recipe)
            make(f"--jobs={jobs or len(os.sched_getaffinity(0))}", "bzImage")
            package.pack(make.objects, deb)
            say(f"Built {deb} in {format_span(time.monotonic() - started)}")
    return deb


class _Make:
    def __init__(self, source: Path, objects: Path, name: str, log: Path) -> None:
        self.source, self.objects, self._name, self._log = source, objects, name, log

    def __call__(self, *arguments: str) -> None:
        where = (f"--directory={self.source}", f"O={self.objects}")
        what = (f"ARCH={ARCHITECTURE}", f"LOCALVERSION=-{self._name}")
        # Nothing of the user's environment, such as KCFLAGS, may change what a name stands for.
        builder = {"KBUILD_BUILD_USER": "jitterlab", "KBUILD_BUILD_HOST": "controller"}
        with self._log.open("a") as output:
            done = subprocess.run(
                [
                    "timeout",
                    "--foreground",
                    str(_MAKE_TIMEOUT_S),
                    "make",
                    *where,
                    *what,
                    *arguments,
                ],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={"PATH": tool_path(), **builder},
            )
        if done.returncode:
            raise LabError(f"building the kernel failed:\n{tail(self._log)}")


def _configure(make: _Make, recipe: Recipe) -> None:
    """First the minimal options alone, so that only the fragment's bring their defaults along."""
    make.objects.mkdir(exist_ok=True)
    symbols = kconfig.symbols_of(make.source)
    config, seed = make.objects / ".config", make.objects / "minimal.config"
    seed.write_text(kconfig.render(kconfig.minimal(), symbols))
    make("allnoconfig", f"KCONFIG_ALLCONFIG={seed}")
    kept = {k: v for k, v in kconfig.minimal().items() if k not in recipe.fragment}
    problems = kconfig.ineffective(kept, kconfig.parse(config.read_text()), symbols)
    with config.open("a") as file:
        file.write(kconfig.render(recipe.fragment, symbols))
    make("olddefconfig")
    problems += kconfig.ineffective(recipe.fragment, kconfig.parse(config.read_text()), symbols)
    if any(line.startswith("PREEMPT_RT is n") for line in problems):
        problems.append("before Linux 6.12, PREEMPT_RT needs the RT patch in kernel.patches")
    if problems:
        listing = "".join(f"\n  {line}" for line in problems)
        raise InputError(f"kernel options did not take effect in {recipe.source}:{listing}")


def _check_controller(cache: Path) -> None:
    if platform.machine() != ARCHITECTURE:
        raise LabError("building a kernel needs an x86-64 Linux controller")
    if set(" :") & set(str(cache)):
        raise LabError(f"Linux cannot be built in '{cache}'; set XDG_CACHE_HOME to a plainer path")
    missing = [tool for tool in _TOOLS if not which(tool)]
    if not missing:
        try:
            run("gcc", "-E", "-", stdin="#include <gelf.h>\n")
        except LabError:
            missing.append("libelf's headers")
    if missing:
        raise LabError(
            f"building a kernel needs {', '.join(missing)}; docs/kernels.md lists the packages"
        )
