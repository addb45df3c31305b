import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from composite_core.errors import InputError
from composite_core.study.views.thumbnails import stand_in, thumbnail
from tests.copies import copy_of


@pytest.mark.parametrize("size", [100, 2000])
def test_a_crop_shows_its_box_and_is_never_enlarged(untrained_demo, size):
    image = untrained_demo.dataset.images.iloc[3]
    box = (40, 100, 240, 200)
    found = Image.open(io.BytesIO(thumbnail(untrained_demo.name, image["id"], box, size)))
    assert found.size == ((100, 50) if size == 100 else (200, 100))
    with Image.open(image["path"]) as whole:
        expected = whole.convert("RGB").crop(box).resize(found.size)
    assert np.abs(np.asarray(found, float) - np.asarray(expected)).mean() < 8


@pytest.mark.parametrize("box", [(5, 5, 6, 6), (-50, -50, 1e9, 1e9), (0, 7, 400, 7.2)])
def test_tiny_and_overhanging_boxes_give_a_picture(untrained_demo, box):
    picture = thumbnail(untrained_demo.name, untrained_demo.dataset.images["id"][0], box)
    assert 1 <= max(Image.open(io.BytesIO(picture)).size) <= 160


@pytest.mark.parametrize(
    ("box", "size"), [((9, 9, 1, 1), 64), ((1, 2, 3), 64), ((np.nan, 0, 9, 9), 64), (None, 10**6)]
)
def test_bad_boxes_and_sizes_are_refused(untrained_demo, box, size):
    with pytest.raises(InputError):
        thumbnail(untrained_demo.name, untrained_demo.dataset.images["id"][0], box, size)


def test_a_lost_photo_has_a_tile_that_says_so(untrained_demo):
    study = copy_of(untrained_demo)
    image, path = study.dataset.images.loc[0, ["id", "path"]]
    assert stand_in(study.name, image) is None
    Path(path).unlink()
    assert "missing" in stand_in(study.name, image)
    with pytest.raises(InputError, match="Data page"):
        thumbnail(study.name, image)
