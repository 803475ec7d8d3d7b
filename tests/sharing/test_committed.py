"""What the repository publishes follows the rule of a bundle."""

import pytest

from jitterlab import __version__
from jitterlab.sharing.scrubber import FirstPass, Scrubber
from jitterlab.store.record import read_versioned
from jitterlab.yamlfile import read_mapping


def private_values(paths):
    survey, records = FirstPass(), list(map(read_versioned, paths))
    survey.tree(records)
    scrubber = Scrubber(survey, "abcdef")
    scrubber.tree(records)
    return {kind.name: values for kind, values in scrubber.removed.items() if values}


def records_in(folders):
    names = ("run.json", "campaign.json")
    paths = [path for folder in folders for name in names for path in folder.rglob(name)]
    assert paths
    return paths


@pytest.mark.parametrize("pattern", ["tests/fixtures", "data/raw/reference-*"])
def test_published_records_hold_no_private_value(repo, pattern):
    assert private_values(records_in(repo.glob(pattern))) == {}


def test_the_citation_is_of_this_release(repo):
    assert read_mapping(repo / "CITATION.cff")["version"] == __version__
