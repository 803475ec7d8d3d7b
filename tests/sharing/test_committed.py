"""What the repository publishes follows the rule of a bundle."""

from jitterlab import __version__
from jitterlab.sharing.files import survey_file
from jitterlab.sharing.scrubber import Scrubber, Survey
from jitterlab.store.record import read_versioned
from jitterlab.yamlfile import read_mapping


def private_values(paths):
    survey = Survey()
    for path in paths:
        survey_file(path, survey)
    scrubber = Scrubber(survey, "abcdef")
    for path in paths:
        scrubber.tree(read_versioned(path))
    return {kind.name: values for kind, values in scrubber.removed.items() if values}


def records_in(folders):
    names = ("run.json", "campaign.json")
    paths = [path for folder in folders for name in names for path in folder.rglob(name)]
    assert paths
    return paths


def test_fixtures_hold_no_private_value(repo):
    assert private_values(records_in([repo / "tests/fixtures"])) == {}


def test_the_citation_is_of_this_release(repo):
    assert read_mapping(repo / "CITATION.cff")["version"] == __version__
