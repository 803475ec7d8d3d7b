import re

import pytest
from matplotlib.figure import Figure

from jitterlab.report import figures
from jitterlab.studies import drawing


def panels(left):
    figure = Figure()
    for bottom in (0.1, 0.6):
        figure.add_axes((left, bottom, 0.8, 0.3)).plot([1, 2])
    return figure


@pytest.mark.parametrize("save", [figures.data_url, lambda figure: drawing.image(figure, "svg")])
def test_a_layout_that_another_processor_rounds_otherwise_gives_the_same_bytes(save):
    with figures.styled():
        assert save(panels(0.1)) == save(panels(0.1 + 1e-15))
        assert save(panels(0.1)) != save(panels(0.11))


def test_each_panel_is_clipped_by_its_own_path():
    image = figures.svg(panels(0.1)).decode()
    defined = re.findall(r'<clipPath id="(\w+)"', image)
    assert len(set(defined)) == 2
    assert re.findall(r'clip-path="url\(#(\w+)\)"', image) == defined
