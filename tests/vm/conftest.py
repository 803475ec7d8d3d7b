from contextlib import ExitStack
from pathlib import Path

import pytest

from support.guests import running_lab
from support.tracing import build_static_probe

GUEST_TEST_TIMEOUT_S = 3000


def pytest_collection_modifyitems(items):
    """The first test on a new machine also builds the image."""
    for item in items:
        if Path(__file__).parent in item.path.parents and not item.get_closest_marker("timeout"):
            item.add_marker(pytest.mark.timeout(GUEST_TEST_TIMEOUT_S))


@pytest.fixture
def start_lab(tmp_path_factory):
    """Starts guests that last for one test. Takes the arguments of ``running_lab``."""
    with ExitStack() as labs:
        yield lambda *args, **options: labs.enter_context(
            running_lab(tmp_path_factory.mktemp("lab"), *args, **options)
        )


@pytest.fixture(scope="session")
def static_probe(tmp_path_factory):
    return build_static_probe(tmp_path_factory.mktemp("probe"))
