"""Splits and folds that keep groups whole and spread each composite over all sides."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from composite_core.arrays import Ints
from composite_core.datasets.tables import FOLDS, TEST_FOLD, Dataset

TEST_SHARE = 0.25
_PASSES = 4
_LEAST_TRAINING = 4
_SIZE_WEIGHT = 0.02
"""The sides' sizes weigh as much as the balance of a composite that is in 50 images."""


def assign_folds(
    dataset: Dataset, test_images: int | None = None, previous_folds: Ints | None = None
) -> Dataset:
    """Fill `split` where it is blank, and `fold`. The order of the rows does not matter.

    A blank `group` is the image's id. A group with images on both sides goes to training. Where
    every split is given, test labels have no effect on the folds. With `test_images`, the split
    aims at so many for each composite, and not at a share. `previous_folds` has the folds of the
    first images, which a training group keeps. No fold is empty if there are enough groups.
    """
    images = dataset.images.copy()
    given = images.reindex(columns=["group", "split"]).astype("str").fillna("")
    images["group"] = given["group"].where(given["group"] != "", images["id"])
    # A hash orders the groups, so that neighbours in a sorted file do not start out together.
    groups = pd.Index(images["group"].unique()).sort_values()
    groups = groups[np.argsort(pd.util.hash_array(groups.to_numpy(object)), kind="stable")]
    group_of = groups.get_indexer(images["group"])
    sizes = np.bincount(group_of, minlength=len(groups))
    counts = _composite_counts(dataset, group_of, len(groups))

    side = np.full(len(groups), -1)
    side[group_of[given["split"] == "test"]] = 1
    side[group_of[given["split"] == "train"]] = 0
    side = _spread(counts, sizes, [1 - TEST_SHARE, TEST_SHARE], [FOLDS, 1], side, test_images)
    train = np.flatnonzero(side == 0)
    fixed = np.full(len(groups), -1)
    if previous_folds is not None:
        rows = np.flatnonzero(previous_folds != TEST_FOLD)
        kept_groups, first = np.unique(group_of[rows], return_index=True)
        fixed[kept_groups] = previous_folds[rows[first]]
    fold = np.full(len(groups), TEST_FOLD)
    shares, min_group_counts = [1 / FOLDS] * FOLDS, [1] * FOLDS
    fold[train] = _spread(counts[train], sizes[train], shares, min_group_counts, fixed[train])

    images["split"] = np.where(fold[group_of] == TEST_FOLD, "test", "train")
    images["fold"] = fold[group_of]
    return replace(dataset, images=images)


def _composite_counts(dataset: Dataset, group_of: Ints, groups: int) -> sparse.csr_array:
    """(groups, objects + composites): how many of the group's images hold each."""
    regions = pd.Index(dataset.regions["id"])
    image = pd.Index(dataset.images["id"]).get_indexer(dataset.regions["image"])
    name = _codes(dataset.regions["object"])
    yes = dataset.attributes[dataset.attributes["label"] == "yes"]
    owner = regions.get_indexer(yes["region"])
    subject, target = (regions.get_indexer(dataset.relations[end]) for end in ("subject", "object"))
    kinds = [
        (image, name),
        (image[owner], _codes(name[owner], yes["attribute"])),
        (image[subject], _codes(name[subject], dataset.relations["predicate"], name[target])),
    ]
    blocks = []
    for row, column in kinds:
        shape = (len(group_of), column.max(initial=0) + 1)
        blocks.append(sparse.csr_array((np.ones(len(row)), (row, column)), shape).sign())
    ones, images = np.ones(len(group_of)), np.arange(len(group_of))
    members = sparse.csr_array((ones, (group_of, images)), (groups, len(group_of)))
    return (members @ sparse.hstack(blocks, format="csr")).sorted_indices()


def _codes(*columns: pd.Series | Ints) -> Ints:
    """Number the distinct rows in sorted order."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        numbers, values = pd.factorize(column, sort=True)
        codes = pd.factorize(codes * len(values) + numbers, sort=True)[0]
    return codes


def _spread(
    counts: sparse.csr_array,
    sizes: Ints,
    shares: list[float],
    min_group_counts: list[int],
    given: Ints,
    aim: int | None = None,
) -> Ints:
    """A side for each group whose given side is -1.

    Moves one group at a time to lower the sum, over composites and sides, of
    (count - share * total)^2 / total. A composite in a single image cannot be spread, and is
    left out. With an `aim`, that is the second side's count, for composites that can spare it.
    Sides with fewer than `min_group_counts` groups are then filled, in order.
    """
    counts = counts[:, np.flatnonzero(counts.sum(axis=0) > 1)]
    weights = np.append(1 / counts.sum(axis=0), _SIZE_WEIGHT)
    counts = sparse.hstack([counts, sparse.csr_array(sizes[:, None])], "csr", dtype=float)
    free = np.flatnonzero(given < 0)
    side = given.copy()
    side[free] = np.searchsorted(np.cumsum(shares), np.arange(len(free)) / max(len(free), 1))
    excess = counts.T @ (np.eye(len(shares))[side] - shares)
    if aim:
        totals = counts.sum(axis=0)
        able = np.append(totals[:-1] >= aim + _LEAST_TRAINING, False)
        excess[able] += np.outer(shares[1] * totals[able] - aim, [-1, 1])
        weights = np.where(able, 1, weights * _SIZE_WEIGHT)
        weights[-1] = 0
    for group in np.tile(free, _PASSES):
        entries = slice(*counts.indptr[group : group + 2])
        columns, values = counts.indices[entries], counts.data[entries]
        excess[columns, side[group]] -= values
        side[group] = ((weights[columns] * values) @ excess[columns]).round(9).argmin()
        excess[columns, side[group]] += values
    _fill_sides(side, free[np.argsort(-sizes[free], kind="stable")], np.array(min_group_counts))
    return side


def _fill_sides(side: Ints, movable_groups: Ints, min_group_counts: Ints) -> None:
    """Move groups, in place, to each side that has too few, from later sides or ones with spare."""
    for target, minimum in enumerate(min_group_counts):
        while (side == target).sum() < minimum:
            spare_counts = np.bincount(side, minlength=len(min_group_counts)) - min_group_counts
            donors = movable_groups[spare_counts[side[movable_groups]] > 0]
            if not len(donors):
                donors = movable_groups[side[movable_groups] > target]
            if not len(donors):
                break
            # The largest group stays where it is, if there is another.
            side[donors[min(1, len(donors) - 1)]] = target
