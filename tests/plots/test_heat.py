import io

import numpy as np
from PIL import Image

from composite_core.plots.heat import heat_overlay


def lightness(evidence):
    return np.asarray(Image.open(io.BytesIO(heat_overlay(evidence))).convert("L"))


def test_the_strongest_cell_is_brightest_and_a_flat_map_is_dark():
    evidence = np.full((6, 10), -3.0)
    flat = lightness(evidence)
    evidence[1, 7] = -1
    light = lightness(evidence)
    place = np.unravel_index(light.argmax(), light.shape)
    assert tuple(np.array(place) * (6, 10) // light.shape) == (1, 7)
    assert flat.max() < 30 < light.max()
