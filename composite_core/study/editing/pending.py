"""The labels of some images while an edit is planned, and their difference from the stored ones."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterator
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from composite_core.arrays import Floats
from composite_core.composites import Composite
from composite_core.datasets.boxes import iou
from composite_core.datasets.labels import SAME_CROP_IOU
from composite_core.datasets.tables import BOX_COLUMNS, Dataset
from composite_core.datasets.wildcards import ANY_ATTRIBUTE
from composite_core.evaluation.matching import MATCH_IOU
from composite_core.study.editing.log import Change

type Effect = tuple[str, str]
"""A verb, which is a key of `summaries.VERBS`, and the label that it applies to."""


@dataclass
class Region:
    id: str
    image: str
    name: str
    box: tuple[float, ...]
    is_excluded: bool = False
    attributes: dict[str, str] = field(default_factory=dict)

    def get_label(self, attribute: str) -> str:
        """Return "yes", "no" or "unknown"."""
        return self.attributes.get(attribute, self.attributes.get(ANY_ATTRIBUTE, "no"))


class PendingLabels:
    """A mutable copy of the labels of the images `image_ids`."""

    def __init__(self, dataset: Dataset, image_ids: Collection[str]) -> None:
        regions = dataset.regions[dataset.regions["image"].isin(image_ids)]
        rows = regions[["id", "image", "object", "ignore", *BOX_COLUMNS]].to_numpy(object)
        self.regions = {
            region_id: Region(region_id, image, name, tuple(box), bool(is_excluded))
            for region_id, image, name, is_excluded, *box in rows
        }
        attributes = dataset.attributes[dataset.attributes["region"].isin(regions["id"])]
        for region_id, word, label in attributes[["region", "attribute", "label"]].to_numpy():
            self.regions[region_id].attributes[word] = label
        relations = dataset.relations[dataset.relations["subject"].isin(regions["id"])]
        self.relations = set(map(tuple, relations[["subject", "predicate", "object"]].to_numpy()))
        self._ignored_crops = _read_ignored_crops(dataset.ignored_crops)
        self._regions_by_image = defaultdict(list)
        for region in self.regions.values():
            self._regions_by_image[region.image].append(region)
        self._added_ids: list[str] = []
        self._stored_regions = deepcopy(self.regions)
        self._stored_relations = set(self.relations)
        self._stored_crops = dict(self._ignored_crops)

    def get_stored(self, region: Region) -> Region:
        """Return `region` as it was before this edit, or when this edit added it."""
        return self._stored_regions[region.id]

    def find_region(self, image: str, name: str, box: Floats) -> Region | None:
        """Return a region called `name` that `box` matches, preferably one that is not excluded."""
        matches = [
            region
            for region in self._regions_by_image[image]
            if region.name == name and iou(box, np.array(region.box)) >= MATCH_IOU
        ]
        return min(matches, key=lambda region: region.is_excluded, default=None)

    def add_region(self, image: str, name: str, box: Floats) -> Region:
        region = Region(f"added-{uuid.uuid4().hex[:12]}", image, name, _round_box(box))
        region.attributes[ANY_ATTRIBUTE] = "unknown"
        self.regions[region.id], self._stored_regions[region.id] = region, deepcopy(region)
        self._regions_by_image[image].append(region)
        self._added_ids.append(region.id)
        return region

    def ignore_region(self, composite: Composite, region: Region) -> None:
        change = Change("ignore_crop", region.id, composite.key, "yes")
        self._ignored_crops.setdefault((change.item, change.word), change)

    def ignore_box(self, composite: Composite, image: str, box: Floats) -> None:
        item = f"{image} at {','.join(map(str, box.round().astype(int)))}"
        change = Change("ignore_crop", item, composite.key, "yes", image, _round_box(box))
        self._ignored_crops.setdefault((change.item, change.word), change)

    def unignore_region(self, composite: Composite, region: Region) -> None:
        self._ignored_crops.pop((region.id, composite.key), None)

    def unignore_box(self, composite: Composite, image: str, box: Floats) -> None:
        for key, change in list(self._ignored_crops.items()):
            is_comparable = (change.word, change.other) == (composite.key, image)
            if is_comparable and iou(box, np.array(change.box)) >= SAME_CROP_IOU:
                del self._ignored_crops[key]

    def iterate_changes(self) -> Iterator[tuple[Change, Effect]]:
        """Yield every difference from the stored labels, with its effect for the summary."""
        for region_id in self._added_ids:
            region = self._stored_regions[region_id]
            change = Change("box", region.id, region.name, other=region.image, box=region.box)
            yield change, ("add", f'a box for "{region.name}"')
        for region in self.regions.values():
            yield from _compare_regions(self.get_stored(region), region)
        for relation in sorted(self.relations ^ self._stored_relations):
            subject, predicate, target = relation
            value, verb = ("yes", "add") if relation in self.relations else ("no", "remove")
            change = Change("relation", subject, predicate, value, target)
            yield change, (verb, f'the relation "{predicate}"')
        for key in sorted(self._ignored_crops.keys() ^ self._stored_crops.keys()):
            label = f'a crop for "{Composite.from_key(key[1]).phrase}"'
            if key in self._ignored_crops:
                yield self._ignored_crops[key], ("ignore", label)
            else:
                yield Change("ignore_crop", *key, "no"), ("unignore", label)


def _compare_regions(before: Region, after: Region) -> Iterator[tuple[Change, Effect]]:
    if before.name != after.name:
        yield (
            Change("object", after.id, after.name),
            ("rename", f'"{before.name}" to "{after.name}"'),
        )
    if after.is_excluded and not before.is_excluded:
        yield Change("ignore", after.id), ("exclude", f'"{after.name}"')
    if before.is_excluded and not after.is_excluded:
        yield Change("ignore", after.id, value="no"), ("include", f'the excluded "{before.name}"')
    for word, label in after.attributes.items():
        if (previous := before.get_label(word)) != label:
            verbs = {
                "yes": "add",
                "no": "remove" if previous == "yes" else "deny",
                "unknown": "unset",
            }
            yield Change("attribute", after.id, word, label), (verbs[label], f'"{word}"')


def _read_ignored_crops(crops: pd.DataFrame | None) -> dict[tuple[str, str], Change]:
    if crops is None:
        return {}
    rows = crops[["item", "composite", "image", *BOX_COLUMNS]].to_numpy(object)
    return {
        (item, key): Change("ignore_crop", item, key, "yes", image, tuple(box))
        for item, key, image, *box in rows
    }


def _round_box(box: Floats) -> tuple[float, ...]:
    return tuple(box.astype(float).round(1).tolist())
