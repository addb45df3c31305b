from random import Random

import numpy as np
import pytest
from PIL import Image

from composite_core.datasets.demo.cast import LOOKS, cards
from composite_core.datasets.demo.objects import SKETCHES, Brief
from composite_core.datasets.demo.paint import COLOURS, HEIGHT, WIDTH, ZOOM, paint_figure
from composite_core.datasets.demo.pen import Pen
from composite_core.datasets.demo.scenes import Figure

BACKGROUND = (255, 0, 255)


def portrait(name, look):
    pen = Pen().at(200 + 100j)
    SKETCHES[name](pen, Brief(look, "", Random(0)))
    canvas = Image.new("RGB", (WIDTH * ZOOM, HEIGHT * ZOOM), BACKGROUND)
    paint_figure(canvas, pen.shapes, look, Random(0))
    return Figure(name, look, pen.shapes, {}), np.asarray(canvas)


@pytest.mark.parametrize("name", LOOKS)
def test_the_box_is_tight_around_the_painted_pixels(name):
    figure, pixels = portrait(name, ("red", "muddy"))
    rows, columns = np.nonzero((pixels != BACKGROUND).any(axis=2))
    painted = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / ZOOM
    assert painted == pytest.approx(figure.box, abs=1.5)


@pytest.mark.parametrize("name", LOOKS)
def test_every_attribute_of_appearance_shows(name):
    words = {word for deck in LOOKS[name] for card in cards(deck) for word in card.split()}
    _, plain = portrait(name, ("red",))
    for word in words - {"red", "wild", "ripe"}:
        _, pixels = portrait(name, (word,) if word in COLOURS else ("red", word))
        assert (pixels != plain).any(axis=2).sum() > 150, word
