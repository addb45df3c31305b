from random import Random

import numpy as np
import pytest
from PIL import Image

from composite_core.datasets.demo import paint
from composite_core.datasets.demo.cast import Dealer
from composite_core.datasets.demo.scenes import draw_scene


@pytest.fixture(scope="module")
def pairs(demo):
    regions = demo.regions.set_index("id").rename(columns={"object": "name"})
    subjects = demo.relations.join(regions.add_suffix("_s"), on="subject")
    return subjects.join(regions.add_suffix("_o"), on="object")


def test_relations_join_two_regions_of_one_image_once(pairs):
    assert (pairs["image_s"] == pairs["image_o"]).all()
    assert (pairs["subject"] != pairs["object"]).all()
    assert not pairs.duplicated(["subject", "object"]).any()


@pytest.mark.parametrize(
    ("predicate", "geometry"),
    [
        ("riding", "y1_s < y1_o < y2_s < y2_o and x1_o < x1_s and x2_s < x2_o"),
        ("on", "y1_s < y1_o + 15 and y1_o < y2_s < y2_o and x1_o < (x1_s + x2_s) / 2 < x2_o"),
        ("in", "y1_s < y1_o < y2_s and x1_o < x1_s and x2_s < x2_o"),
        ("under", "y1_o < y1_s and x1_o < x1_s and x2_s < x2_o"),
        ("wearing", "y1_o < y1_s < y2_o < (y1_s + y2_s) / 2"),
        ("holding", "y1_o < y1_s and y2_o < y2_s"),
        ("next to", "abs(y2_s - y2_o) < 23 and x1_s < x2_o + 46 and x1_o < x2_s + 46"),
    ],
)
def test_relations_are_drawn_as_they_are_named(pairs, predicate, geometry):
    holds = pairs[pairs["predicate"] == predicate].eval(geometry)
    assert len(holds) >= 10 and holds.all()


def test_every_triplet_has_decoys(demo, pairs):
    images = demo.regions.groupby("object")["image"].agg(set)
    triplets = pairs.groupby(["name_s", "predicate", "name_o"])["image_s"].agg(set)
    assert 12 <= len(triplets) <= 20
    for (subject, _, target), related in triplets.items():
        assert len(images[subject] & images[target] - related) >= 4


def test_objects_overlap_but_none_is_lost_from_sight(monkeypatch):
    painted, visible, rng = [], [], Random(0)
    monkeypatch.setattr(paint, "paint_figure", lambda canvas, shapes, *_: painted.append(shapes))
    dealer = Dealer(rng)
    for _ in range(150):
        painted.clear()
        owner, areas = Image.new("L", [side * paint.ZOOM for side in (448, 336)]), []
        draw_scene(dealer, rng)
        for number, shapes in enumerate(painted, start=1):
            paint.trace(owner, shapes, 336j, [number] * len(shapes))
            areas.append(owner.histogram()[number])
        visible += list(np.divide(owner.histogram()[1 : len(areas) + 1], areas))
    assert min(visible) > 0.35
    assert np.mean(np.array(visible) < 0.9) > 0.1
