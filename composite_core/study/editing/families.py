"""Which attributes are alternatives to each other, as the values of a colour column are."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from composite_core.composites import Concept
from composite_core.datasets.labels import NO, Labels

MIN_SINGLE_VALUED_SHARE = 0.9
MIN_INFERENCE_REGIONS = 20
"""Fewer regions can be partitioned by unrelated attributes by chance."""


@dataclass(frozen=True)
class Family:
    """In a family that `is_single_valued`, a region's new value replaces its old one."""

    attributes: tuple[str, ...] = ()
    is_single_valued: bool = False


def find_family(imported: Labels, attribute: str) -> Family:
    """Return the family of `attribute` in the `imported` labels, or an empty one."""
    families, parents = imported.dataset.families, imported.dataset.parents
    if families is None:
        return Family(_infer_family(imported, attribute), is_single_valued=True)
    names = families.loc[families["attribute"] == attribute, "family"]
    members = families.loc[families["family"].isin(names), "attribute"].unique().tolist()
    # A crimson region is also red, which does not give it two colours.
    implied = set() if parents is None else set(parents["parent"])
    value_counts = np.zeros(len(imported.image), int)
    for name in imported.attributes.keys() & (set(members) - implied):
        value_counts[imported.attributes[name]] += 1
    is_single_valued = (value_counts == 1).sum() >= MIN_SINGLE_VALUED_SHARE * (
        value_counts > 0
    ).sum()
    return Family(tuple(members), bool(is_single_valued))


def _infer_family(labels: Labels, attribute: str) -> tuple[str, ...]:
    """For imports that recorded no families: return attributes that partition the regions.

    The result includes `attribute`, and each region for which that is known has exactly one of
    them. It is empty if a greedy search for an exact cover finds no such set.
    """
    is_usable = ~labels.ignored
    if attribute not in labels.attributes or is_usable.sum() < MIN_INFERENCE_REGIONS:
        return ()
    names, region_indices = list(labels.attributes), list(labels.attributes.values())
    offsets = np.cumsum([0, *map(len, region_indices)])
    membership = sparse.csr_array(
        (np.ones(offsets[-1], int), np.concatenate(region_indices), offsets),
        shape=(len(names), len(is_usable)),
    )[:, is_usable]
    cover_counts = (labels.of(Concept(attributes=(attribute,)))[is_usable] != NO).astype(int)
    family = [attribute]
    while (is_uncovered := cover_counts == 0).any():
        candidates = np.flatnonzero(membership @ cover_counts == 0)
        options = membership[candidates]
        option_counts = np.where(is_uncovered, options.sum(axis=0), len(names) + 1)
        if option_counts.min() == 0:
            return ()
        if option_counts.min() == 1:
            selected = candidates[options @ (option_counts == 1) > 0]
        else:
            covers_region = options[:, [option_counts.argmin()]].sum(axis=1)
            selected = candidates[[(covers_region * options.sum(axis=1)).argmax()]]
        cover_counts += membership[selected].sum(axis=0)
        family += [names[index] for index in selected]
    return tuple(family) if len(family) > 1 and cover_counts.max() == 1 else ()
