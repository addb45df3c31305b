"""Groups of images that must share a split and a fold: given groups, frames and near-duplicates."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from composite_core.arrays import Floats, Ints, Mask
from composite_core.datasets.components import (
    find_large_components,
    merge_by_key,
    merge_components,
)
from composite_core.datasets.draft import Notice
from composite_core.datasets.sequences import MAX_GROUP_FRACTION, ROBOFLOW_NAME
from composite_core.datasets.tables import FOLDS, Dataset
from composite_core.datasets.vector_matching import cluster_vectors, compute_image_vectors
from composite_core.progress import Progress
from composite_core.storage.cache import digest

type Describe = Callable[[pd.DataFrame], Floats]
"""Returns a feature vector for each row of a table of images."""

_MIN_OVERSIZED_COPY_COUNT = 20
_last_photo_matches: dict[str, Ints] = {}
"""The Data page repeats its dry run after every choice."""


def find_near_duplicates(
    dataset: Dataset, first_new_row: int, describe: Describe | None, progress: Progress
) -> Ints:
    """Return (n, 2) pairs of image rows, the most certain first.

    Pixels are searched where there are photos, and so are the user's vectors or those of
    `describe`. The rows before `first_new_row` are not searched among themselves.
    """
    images = dataset.images
    rows = np.flatnonzero(images["digest"] != "")
    photos = images.iloc[rows]
    pairs = rows[_match_photos(photos, int((rows < first_new_row).sum()), progress)]
    if dataset.vectors:
        rows, vectors = np.arange(len(images)), compute_image_vectors(dataset)
    elif describe and len(rows):
        vectors = describe(photos)
    else:
        return pairs
    by_cluster = pd.Series(rows).groupby(cluster_vectors(vectors))
    first_rows, last_rows = (by_cluster.transform(end).to_numpy() for end in ("min", "max"))
    is_copy = (rows != first_rows) & (last_rows >= first_new_row)
    return np.vstack([pairs, np.column_stack([rows, first_rows])[is_copy]])


def _match_photos(photos: pd.DataFrame, first_query_index: int, progress: Progress) -> Ints:
    """Return (n, 2) indices into `photos`, the most similar first."""
    if first_query_index == len(photos):
        return np.empty((0, 2), np.int64)
    from composite_core.datasets.image_matching import find_image_matches

    key = digest(photos["path"].tolist(), photos["digest"].tolist(), first_query_index)
    if (pairs := _last_photo_matches.get(key)) is None:
        matches = find_image_matches(photos["path"].tolist(), first_query_index, progress)
        matches.sort(key=lambda match: -match.correlation)
        pairs = np.array([(m.index, m.earlier_index) for m in matches], np.int64).reshape(-1, 2)
        _last_photo_matches.clear()
        _last_photo_matches[key] = pairs
    return pairs


def assign_groups(
    images: pd.DataFrame, frame_components: Ints, near_duplicates: Ints, notices: list[Notice]
) -> pd.Series:
    """Return each image's group, named after the `group` or else the `id` of its first image.

    `frame_components` numbers the last rows of `images`, which are the new ones.
    """
    first_new_row = len(images) - len(frame_components)
    components = merge_by_key(
        np.arange(len(images)), pd.Series(frame_components, images.index[first_new_row:])
    )
    components = merge_by_key(components, pd.concat([images["group"], images["source_group"]]))
    components = merge_by_key(components, _find_source_photos(images, first_new_row, notices))
    components = _merge_near_duplicates(images, components, near_duplicates, notices)
    names = images["group"].where(images["group"] != "", images["id"])
    return names.groupby(components).transform("first")


def _find_source_photos(
    images: pd.DataFrame, first_new_row: int, notices: list[Notice]
) -> pd.Series:
    """Return the name of the photo that each image is a copy of, where its file name tells."""
    names = images["path"].where(images["digest"] != "", images["id"])
    sources = names.str.extract(ROBOFLOW_NAME, expand=False).dropna()
    sources = sources[sources.isin(sources.loc[first_new_row:]) & sources.duplicated(False)]
    counts = sources.value_counts()
    # Unrelated uploads can share a name such as "image.jpg".
    common = counts[counts > max(_MIN_OVERSIZED_COPY_COUNT, MAX_GROUP_FRACTION * len(images))]
    notices += [
        Notice(str(name), f"{count:,} photos have this name: too many to be copies of one.")
        for name, count in common.items()
    ]
    sources = sources[~sources.isin(common.index)]
    if len(sources):
        why = (
            f"{len(sources):,} photos are copies of {sources.nunique():,}, by their names. "
            "The copies of a photo are kept together."
        )
        notices.append(Notice("copies", why))
    return sources


def _merge_near_duplicates(
    images: pd.DataFrame, components: Ints, pairs: Ints, notices: list[Notice]
) -> Ints:
    """Join `pairs`. If they chain most of the images, as a fixed camera's do, cap each group."""
    pairs = pairs[components[pairs[:, 0]] != components[pairs[:, 1]]]
    merged = merge_components(components, *pairs.T)
    seed_sizes = pd.Series(np.bincount(components)[components]).groupby(merged).max().to_numpy()
    large = find_large_components(np.bincount(merged) - seed_sizes + 1, len(images))
    leaves_too_few_groups = merged.max() < FOLDS <= components.max()
    if np.isin(merged, large).mean() > 0.5 or leaves_too_few_groups:
        is_joined = _select_capped_links(components, pairs)
        if not is_joined.all():
            why = (
                "Most photos look alike, so they are split in groups of the most similar. "
                f"{(~is_joined).sum():,} similar pairs are in different groups."
            )
            notices.append(Notice("near-duplicates", why))
        pairs = pairs[is_joined]
        merged = merge_components(components, *pairs.T)
    ids = images["id"].to_numpy()
    notices += [
        Notice(copy, f"A near-duplicate of {original}, and kept with it.")
        for copy, original in ids[pairs[np.argsort(pairs[:, 0], kind="stable")]]
    ]
    return merged


def _select_capped_links(components: Ints, pairs: Ints) -> Mask:
    """Kruskal's algorithm, where a group may outgrow its largest component by 5% of the images."""
    max_growth = max(2, len(components) // 20)
    sizes = np.bincount(components)
    seed_sizes, groups = sizes.copy(), DisjointSet(range(len(sizes)))
    is_joined = np.ones(len(pairs), bool)
    for index, ends in enumerate(components[pairs].tolist()):
        roots = [groups[end] for end in ends]
        if roots[0] == roots[1]:
            continue
        size, seed_size = sizes[roots].sum(), seed_sizes[roots].max()
        is_joined[index] = size - seed_size <= max_growth
        if is_joined[index]:
            groups.merge(*roots)
            sizes[roots], seed_sizes[roots] = size, seed_size
    return is_joined
