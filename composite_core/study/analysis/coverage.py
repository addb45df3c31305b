"""The images and regions that an imported model saw. It is evaluated on those only."""

from copy import copy
from dataclasses import dataclass

import numpy as np
import pandas as pd

from composite_core.arrays import Mask
from composite_core.datasets.labels import Labels
from composite_core.evaluation.outcomes import Detections


@dataclass(frozen=True)
class Coverage:
    """Masks over the images and the regions of a data set."""

    images: Mask
    regions: Mask

    @classmethod
    def from_images(cls, labels: Labels, images: Mask) -> Coverage:
        return cls(images, np.ones(len(labels.image), bool))

    @classmethod
    def from_scores(cls, labels: Labels, scores: pd.DataFrame) -> Coverage:
        """The images in `scores` and, if it scores regions by id, only those regions."""
        dataset, region_ids = labels.dataset, scores["region"][scores["region"] != ""]
        return cls(
            dataset.images["id"].isin(scores["image"]).to_numpy(),
            dataset.regions["id"].isin(region_ids).to_numpy() | region_ids.empty,
        )

    def __and__(self, other: Coverage) -> Coverage:
        return Coverage(self.images & other.images, self.regions & other.regions)

    def filter_detections(self, detections: Detections) -> Detections:
        region = detections.region
        is_covered = self.images[detections.image]
        if region is not None:
            is_covered &= self.regions[region]
        if is_covered.all():
            return detections
        return Detections(
            detections.image[is_covered],
            detections.boxes[is_covered],
            detections.score[is_covered],
            None if region is None else region[is_covered],
        )

    def mask_labels(self, labels: Labels) -> Labels:
        """Return `labels` with the regions outside the coverage ignored."""
        masked = copy(labels)
        masked.ignored = labels.ignored | ~self.regions
        return masked


def infer_covered_images(images: pd.DataFrame, named: pd.Series, listed: pd.Series) -> pd.Series:
    """Return the ids of the images that a detector ran on.

    `named` has the ids in its output, which omits the images in which it found nothing. Those must
    count as misses, so `named` is extended to the set that the detector was evidently given: the
    `listed` ids of its COCO file or, without any, a split of the source labels. Within each of
    the study's splits, such a set is covered if more than half of it is named, or if it is a
    held-out subset of that split and holds every named image.
    """
    is_named = images["id"].isin(named)
    if listed.empty:
        set_names = images["source_split"]
    else:
        set_names = images["id"].isin(listed).map({True: "listed", False: ""})
    by_set = is_named.groupby([images["split"], set_names])
    by_split = is_named.groupby(images["split"])
    named_count, set_size = by_set.transform("sum"), by_set.transform("size")
    is_held_out_subset = (set_names != "train") & (set_size < by_split.transform("size"))
    has_all_named = (named_count > 0) & (named_count == by_split.transform("sum"))
    is_covered_set = (2 * named_count > set_size) | (is_held_out_subset & has_all_named)
    return images["id"][is_named | (is_covered_set & (set_names != ""))]
