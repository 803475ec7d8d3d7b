"""One archive of campaigns, their experiments and their results. See docs/sharing.md."""

from __future__ import annotations

import getpass
import platform
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jitterlab._version import __version__
from jitterlab.common.files import sha256, write_json
from jitterlab.errors import InputError
from jitterlab.pipeline.layout import RESULTS, STUDIES
from jitterlab.pipeline.results import write_tables_and_report
from jitterlab.report.wording import counted
from jitterlab.sharing.archives import files_in, pack
from jitterlab.sharing.campaigns import Copier, whole_campaigns
from jitterlab.sharing.experiments import by_place, experiment_files, is_planned
from jitterlab.sharing.patterns import Private
from jitterlab.store.bundles import MANIFEST_NAME, RAW, TAR, ZIP, is_portable
from jitterlab.store.find import PathLike
from jitterlab.store.ledger import Ledger, read_ledger
from jitterlab.store.record import FORMAT_VERSION
from jitterlab.studies import study_of
from jitterlab.studies.export import write_paper
from jitterlab.studies.parameters import PARAMS_NAME, read_parameters
from jitterlab.studies.published import FOLDER as PUBLISHED

_LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "matplotlib", "seaborn")
_KEPT = "Kept the names of campaigns, benches, programs, threads and functions, and free text"
_README = """\
# Latency measurements

{campaigns}

| Path | Content |
|---|---|
| `data/raw/` | Each run's record as JSON, and its samples as Parquet |
| `data/results/` | Tables, verdicts and `report.html`, made from that data by jitterlab {version} |
| `experiments/` | The files that the campaigns were planned from |
| `{manifest}` | Versions, checksums, and what was removed |

In this folder:

    sha256sum --check --quiet SHA256SUMS
    jitterlab summary .
    jitterlab check .

## What was removed

Equal values have one stand-in, such as `host-1a2b3c-1`. No sample was changed.

{account}
"""


@dataclass(frozen=True)
class Packed:
    campaigns: list[str]
    """Each with its runs."""
    account: list[str]
    """What was removed, left out and kept. It holds no private value."""
    unseen: list[str]
    """The words to remove that stood nowhere."""


def write_bundle(
    paths: Iterable[PathLike],
    out: Path,
    experiments: Sequence[Path] = (),
    words: Sequence[str] = (),
) -> Packed:
    """``experiments`` are those that lie elsewhere, and ``words`` further values to remove."""
    stem = _stem(out)
    ledgers = whole_campaigns(paths)
    sources = {x.name: experiment_files(x, experiments) for x in ledgers if is_planned(x)}
    files = by_place(placed for own in sources.values() for placed in own)
    for path in experiments:
        if path.resolve() not in files.values():
            raise InputError(f"{path} does not give the cells of any of these campaigns")
    files |= _study_inputs(ledgers)
    copier = Copier(ledgers, files.values(), _own_names() | dict.fromkeys(words, Private.word))
    copier.refuse_inside(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".bundle-", dir=out.parent) as scratch:
        root = Path(scratch, copier.scrubber.text(stem))
        copies = [read_ledger(folder) for folder in copier.copy_campaigns(root / RAW)]
        copier.copy_others(files, root)
        _write_results(copies, root)
        lacking = [copier.scrubber.text(name) for name, own in sources.items() if not own]
        account = [*copier.removal().lines(), *map(_without_experiment, lacking), _KEPT]
        campaigns = [f"{copy.name}: {_tally(copy)}" for copy in copies]
        _describe(root, copies, campaigns, account)
        draft = Path(scratch, f".{out.name}")
        pack(root, draft)
        draft.rename(out)
    seen = {word.lower() for values in copier.scrubber.removed.values() for word in values}
    return Packed(campaigns, account, [word for word in words if word.lower() not in seen])


def _stem(out: Path) -> str:
    ending = next((end for end in (*ZIP, *TAR) if out.name.lower().endswith(end)), None)
    if not ending:
        raise InputError(f"{out}: a bundle's name ends in .zip or .tar.gz")
    if out.exists() or out.is_symlink():
        raise InputError(f"{out} exists already, and a bundle replaces nothing; name another")
    stem = out.name[: -len(ending)].lstrip(".")
    return stem if is_portable(stem) else "bundle"


def _own_names() -> dict[str, Private]:
    """A program's log may name this machine or its user, with nothing to mark them."""
    names = {platform.node(): Private.host}
    with suppress(KeyError, OSError):  # A container's user may have no name.
        names[getpass.getuser()] = Private.user
    return names


def _studies(ledgers: Iterable[Ledger]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for ledger in ledgers:
        if study := study_of((ledger.plan or {}).get("experiment")):
            found[study].append(ledger.folder)
    return found


def _study_inputs(ledgers: Sequence[Ledger]) -> dict[Path, Path]:
    """What a study reads in the working directory, if that is a lab."""
    if not (names := list(_studies(ledgers))):
        return {}
    read_parameters(Path())  # So that an error names the user's file, and not its copy.
    tables = (PUBLISHED / f"{name}.csv" for name in (*names, "stated"))
    return {path: path for path in (Path(PARAMS_NAME), *tables) if path.exists()}


def _write_results(copies: Sequence[Ledger], root: Path) -> None:
    """From the copies, so that no page can hold what they lack."""
    for copy in copies:
        write_tables_and_report(copy.folder, root / RESULTS / copy.name)
    for name, folders in _studies(copies).items():
        write_paper(name, folders, root / STUDIES / name, root)


def _without_experiment(campaign: str) -> str:
    return (
        f"Left out the experiment of {campaign}, for no file was found that gives its cells; "
        "its campaign.json has them in full, and --experiment names a file"
    )


def _tally(ledger: Ledger) -> str:
    return ledger.tally() if ledger.plan else counted(len(ledger.entries), "run")


def _describe(
    root: Path, copies: Sequence[Ledger], campaigns: Sequence[str], account: Sequence[str]
) -> None:
    readme = _README.format(
        campaigns="\n".join(f"    {line}" for line in campaigns),
        account="\n".join(f"    {line}" for line in account),
        version=__version__,
        manifest=MANIFEST_NAME,
    )
    (root / "README.md").write_text(readme, encoding="utf-8")
    digests = {name: sha256(path) for name, path in files_in(root).items()}
    if odd := [name for name in digests if not is_portable(name)]:
        raise InputError(f"{odd[0]!r} cannot be unpacked on every system; rename its campaign")
    write_json(root / MANIFEST_NAME, _manifest(copies, account, digests))
    digests[MANIFEST_NAME] = sha256(root / MANIFEST_NAME)
    sums = "".join(f"{digest}  {name}\n" for name, digest in digests.items())
    (root / "SHA256SUMS").write_bytes(sums.encode())


def _manifest(
    copies: Sequence[Ledger], account: Sequence[str], digests: Mapping[str, str]
) -> dict[str, Any]:
    versions = {"jitterlab": __version__, "python": platform.python_version()}
    return {
        "format_version": FORMAT_VERSION,
        "versions": versions | {name: version(name) for name in _LIBRARIES},
        "campaigns": [copy.name for copy in copies],
        "account": account,
        "files": digests,
    }
