"""Simulated studies with supplied features, whose true margins can be measured on new data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from composite_core import Settings, Study
from composite_core.arrays import Floats, Ints, Mask
from composite_core.datasets.splits import assign_folds
from composite_core.datasets.tables import Dataset
from composite_core.datasets.vectors import Vectors
from composite_core.study.store import new_study, write_study

EXAMPLE_RANGE = 10, 300


@dataclass(frozen=True)
class Design:
    """Signals are vector lengths, in standard deviations of the noise along one dimension.

    Each composite has `mode_count` directions of its own, of a length up to `interaction_signal`.
    `group_signal` is the length of an offset that one composite's images share within a group.
    With `group_counts` (training, test) of None, each image is its own group.
    The test split is `test_ratio` times the size of the training split.
    """

    dimension_count: int = 64
    object_signal: float = 3.0
    attribute_signal: float = 2.0
    interaction_signal: float = 3.0
    mode_count: int = 1
    object_count: int = 6
    attribute_count: int = 4
    label_error_rate: float = 0.0
    group_counts: tuple[int, int] | None = None
    group_signal: float = 0.0
    has_equal_groups: bool = True
    test_ratio: float = 10.0


NOISE = Design(16, 0, 0, 0, object_count=4, test_ratio=1 / 3)
"""The features say nothing of the labels, so every true margin is zero."""


def simulate_dataset(design: Design, seed: int) -> Dataset:
    """Return one region per image, with one object and one attribute, and a given split."""
    random = np.random.default_rng(seed)
    composite_count = design.object_count * design.attribute_count
    example_counts = random.permutation(np.geomspace(*EXAMPLE_RANGE, composite_count))
    training, test = (
        np.repeat(np.arange(composite_count), np.round(ratio * example_counts).astype(int))
        for ratio in (1, design.test_ratio)
    )
    composite = np.concatenate([training, test])
    is_test = np.arange(len(composite)) >= len(training)
    group = _draw_groups(design, is_test, random)
    features = _draw_features(design, composite, group, random)
    objects, attributes = np.divmod(composite, design.attribute_count)
    ids = pd.Series(np.arange(len(composite))).astype("str")
    images = pd.DataFrame({"id": ids, "path": "", "width": 1, "height": 1, "digest": ""}).assign(
        group=group.astype(str), split=np.where(is_test, "test", "train")
    )
    regions = pd.DataFrame({"id": ids, "image": ids, "object": [f"o{i}" for i in objects]}).assign(
        x1=0.0, y1=0.0, x2=1.0, y2=1.0, ignore=False
    )
    labels = pd.DataFrame(
        {"region": ids, "attribute": [f"a{i}" for i in attributes], "label": "yes"}
    )
    relations = pd.DataFrame(columns=["subject", "predicate", "object"], dtype="str")
    vectors = Vectors.of("images", ids, features)
    return assign_folds(Dataset(images, regions, labels, relations, vectors=vectors))


def _draw_groups(design: Design, is_test: Mask, random: np.random.Generator) -> Ints:
    if design.group_counts is None:
        return np.arange(len(is_test))
    group = np.empty(len(is_test), int)
    for count, rows in zip(design.group_counts, (~is_test, is_test), strict=True):
        shares = np.ones(count) if design.has_equal_groups else 1 / np.arange(1, count + 1)
        group[rows] = random.choice(count, rows.sum(), p=shares / shares.sum())
    return np.asarray(group + np.where(is_test, design.group_counts[0], 0))


def _draw_features(
    design: Design, composite: Ints, group: Ints, random: np.random.Generator
) -> Floats:
    def draw_directions(*shape: int) -> Floats:
        size = design.dimension_count
        return random.standard_normal((*shape, size), np.float32) / size**0.5

    composite_count, row_count = design.object_count * design.attribute_count, len(composite)
    is_mislabelled = random.random(row_count) < design.label_error_rate
    composite = np.where(is_mislabelled, random.permutation(composite), composite)
    objects, attributes = np.divmod(composite, design.attribute_count)
    lengths = design.interaction_signal * random.random((composite_count, 1, 1))
    interactions = lengths * draw_directions(composite_count, design.mode_count)
    features = random.standard_normal((row_count, design.dimension_count), np.float32)
    features += design.object_signal * draw_directions(design.object_count)[objects]
    features += design.attribute_signal * draw_directions(design.attribute_count)[attributes]
    features += interactions[composite, random.integers(design.mode_count, size=row_count)]
    if design.group_signal:
        cell = pd.factorize(group * composite_count + composite)[0]
        features += design.group_signal * draw_directions(cell.max() + 1)[cell]
    return features / np.linalg.norm(features, axis=1, keepdims=True)


def create_study(name: str, design: Design, seed: int) -> Study:
    with new_study(name) as directory:
        write_study(directory, simulate_dataset(design, seed), Settings())
    return Study(name)
