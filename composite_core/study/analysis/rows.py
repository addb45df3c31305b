"""Diagnoses as one table, with the study's own ids.

id, item        the row's id, and that of the thing in the photo, which tags and notes hang on
composite, strategy, outcome
image, x1..y2   and target_x1..y2 for a pair
score, rank     of the detection; missing for an instance that has none
region, target  the labelled regions under the boxes, or blank
labelled        whether the labels call this the composite; `seen_as` is what they call it
instance        the region of the true instance that this row stands for, or blank
mistake         a wrong detection in the first N places, or one of the N instances not found there
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
import pandas as pd

from composite_core.arrays import Arrays, Ints
from composite_core.composites import Composite
from composite_core.datasets.labels import Labels
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.evaluation.kinds import CODES, KINDS
from composite_core.evaluation.outcomes import Diagnosis, places
from composite_core.study.pipeline.measuring import TARGET_COLUMNS

EXTRA_DEPTH = 20
_RIVAL_LIFT = 0.5


def listed(diagnosis: Diagnosis, labels: Labels, everything: bool = False) -> Arrays:
    """Every instance, and the detections that matter: the first N, for N instances, and those
    that outrank a right one, down to place 2N + EXTRA_DEPTH. The rest is a tail of tiny scores.
    """
    found, instances, kind = diagnosis.detections, diagnosis.instances, diagnosis.kind
    count, place = len(instances.kind), places(kind)
    last = place[diagnosis.right].max(initial=-1) + 1 or count + EXTRA_DEPTH
    shown = (place < np.clip(last, count, 2 * count + EXTRA_DEPTH)) | everything
    has_own = instances.detection >= 0
    stands_for = np.full(len(kind), -1)
    stands_for[instances.detection[has_own]] = instances.regions[has_own, 0]
    rows, alone = np.flatnonzero(shown | (stands_for >= 0)), instances.regions[~has_own]
    absent = np.full(len(alone), np.nan)
    counts = (stands_for >= 0) | ((place < count) & (kind != CODES["unknown"]))
    parts = {
        "outcome": (kind[rows], instances.kind[~has_own]),
        "image": (found.image[rows], labels.image[alone[:, 0]]),
        "boxes": (found.boxes[rows], labels.boxes[alone]),
        "score": (found.score[rows], absent),
        "rank": (place[rows] + 1, absent),
        "regions": (diagnosis.regions[rows], alone),
        "labelled": (
            (diagnosis.right | (kind == CODES["duplicate"]))[rows],
            np.ones(len(alone), bool),
        ),
        "instance": (stands_for[rows], alone[:, 0]),
        "mistake": ((counts & (kind != CODES["right"]))[rows], np.ones(len(alone), bool)),
    }
    return {name: np.concatenate(pair) for name, pair in parts.items()}


def row_table(parts: Sequence[tuple[Composite, str, Arrays]], labels: Labels) -> pd.DataFrame:
    """From each composite, strategy and what `listed` gave for them."""
    composites, strategies, columns = zip(*parts, strict=True)
    owner = np.repeat(np.arange(len(parts)), [len(one["image"]) for one in columns])
    joined = {name: np.concatenate([one[name] for one in columns]) for name in columns[0]}
    boxes, regions = joined.pop("boxes"), joined.pop("regions")
    corners = (BOX_COLUMNS + TARGET_COLUMNS)[: 4 * boxes.shape[1]]
    ids = np.append(labels.dataset.regions["id"].to_numpy(object), "")
    names = _Names(labels)
    image = labels.dataset.images["id"].to_numpy(object)[joined["image"]]
    flat = boxes.reshape(len(boxes), len(corners))
    items = [
        " > ".join(ids[own]) if min(own) >= 0 else f"{photo} at {','.join(map(str, box))}"
        for own, photo, box in zip(
            regions.tolist(), image, flat.round().astype(int).tolist(), strict=True
        )
    ]
    texts = {
        "item": items,
        "composite": np.array([one.key for one in composites], object)[owner],
        "strategy": np.array(strategies, object)[owner],
        "outcome": np.array(list(KINDS), object)[joined["outcome"]],
        "image": image,
        "region": ids[regions[:, 0]],
        "target": ids[regions[:, 1]] if boxes.shape[1] > 1 else [""] * len(image),
        "instance": ids[joined["instance"]],
        "seen_as": np.concatenate(
            [names.of(composite, own["regions"]) for composite, _, own in parts]
        ),
    }
    others = {name: joined[name] for name in ("score", "rank", "labelled", "mistake")}
    table = pd.DataFrame(texts, dtype="str").assign(
        **others, **dict(zip(corners, flat.T, strict=True))
    )
    return with_ids(table.astype({"rank": "Int64"}), ["composite", "strategy", "item"])


def with_ids(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Ids made of what a row is about, so that they outlast edits and links to them stay good."""
    about = table[keys].assign(repeat=table.groupby(keys).cumcount())
    ids = [f"{value:x}" for value in pd.util.hash_pandas_object(about, index=False)]
    return table.assign(id=pd.Series(ids, table.index, "str"))[["id", *table.columns]]


class _Names:
    """What the labels call a region or a pair, in the words nearest to a composite's."""

    def __init__(self, labels: Labels) -> None:
        self._labels = labels
        self._objects = labels.dataset.regions["object"].to_numpy(object)
        self._object_codes = pd.factorize(self._objects)[0]
        self._attributes = cache(self._rivals)

    def of(self, composite: Composite, regions: Ints) -> np.ndarray:
        """For regions (n, slots). Blank where a box is on none."""
        names = np.full(len(regions), "", object)
        known = (regions >= 0).all(axis=1)
        if composite.is_triplet:
            names[known] = [self._pair(composite, *pair) for pair in regions[known].tolist()]
            return names
        own = regions[known, 0]
        words = (self._attributes(word)[own] for word in composite.attributes)
        names[known] = [
            " ".join(filter(None, one)) for one in zip(*words, self._objects[own], strict=True)
        ]
        return names

    def _pair(self, composite: Composite, region: int, target: int) -> str:
        if not (stated := self._predicates.get((region, target))):
            return f"{self._objects[region]} and {self._objects[target]}, unrelated"
        predicate = composite.predicate if composite.predicate in stated else stated[0]
        return f"{self._objects[region]} {predicate} {self._objects[target]}"

    def _rivals(self, word: str) -> np.ndarray:
        """For each region: the word if it has it, or else its attribute that rules it out most."""
        attributes = self._labels.attributes
        own: Ints = attributes.get(word, np.empty(0, int))
        has = np.zeros(len(self._objects), bool)
        has[own] = True
        codes = self._object_codes
        objects = (np.bincount(codes, has) / np.bincount(codes))[codes]
        # How much rarer the word is beside another than it is for those objects in general.
        lifts = {
            name: (has[rows].sum() + 1) / (objects[rows].sum() + 1)
            for name, rows in attributes.items()
        }
        words = np.full(len(has), "", object)
        for name in sorted(lifts, key=lifts.__getitem__, reverse=True):
            if lifts[name] < _RIVAL_LIFT:
                words[attributes[name]] = name
        words[own] = word
        return words

    @cached_property
    def _predicates(self) -> dict[tuple[int, int], list[str]]:
        stated = defaultdict(list)
        relations = self._labels.dataset.relations["predicate"].tolist()
        for (subject, target), predicate in zip(
            self._labels.pairs.tolist(), relations, strict=True
        ):
            stated[subject, target].append(predicate)
        return dict(stated)
