from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from composite_core.datasets.demo.drawing import draw_demo
from composite_core.datasets.images import file_digest
from composite_core.datasets.tables import TEST_FOLD
from composite_core.errors import InputError

pytestmark = pytest.mark.slow


def test_images_are_described_as_they_are_on_disk(demo):
    for image in demo.images.head(20).itertuples():
        assert Path(image.path).is_absolute()
        assert file_digest(image.path) == image.digest
        with Image.open(image.path) as opened:
            assert (opened.format, opened.size) == ("JPEG", (image.width, image.height))
    assert demo.images["digest"].is_unique


def test_a_quarter_of_the_scenes_is_held_out(demo):
    assert demo.images["split"].value_counts().to_dict() == {"train": 450, "test": 150}
    assert ((demo.images["fold"] == TEST_FOLD) == (demo.images["split"] == "test")).all()
    assert demo.images["fold"].nunique() == TEST_FOLD + 1


def test_scenes_hold_three_to_six_objects_in_full_view(demo):
    regions = demo.regions
    assert regions["id"].is_unique
    assert set(regions["image"].value_counts()) == {3, 4, 5, 6}
    assert (demo.boxes >= 0).all() and (demo.boxes <= [448, 336, 448, 336]).all()
    longer_side = (demo.boxes[:, 2:] - demo.boxes[:, :2]).max(axis=1)
    assert pd.Series(longer_side).between(60, 200).mean() > 0.8


def test_same_seed_same_scenes(tmp_path):
    first, again, other = (
        draw_demo(tmp_path / name, 6, seed) for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert first.images["digest"].equals(again.images["digest"])
    assert first.regions.equals(again.regions) and first.attributes.equals(again.attributes)
    assert set(first.images["digest"]).isdisjoint(other.images["digest"])


def test_progress_counts_the_scenes(tmp_path):
    steps = []
    draw_demo(tmp_path, 4, progress=lambda stage, done, total: steps.append((done, total)))
    assert steps == [(done, 4) for done in range(5)]


def test_too_few_scenes_are_refused(tmp_path):
    with pytest.raises(InputError, match="4 or more"):
        draw_demo(tmp_path, 3)
