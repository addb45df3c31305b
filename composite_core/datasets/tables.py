"""The four tables that every reader ends in."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from composite_core.arrays import Floats
from composite_core.datasets.provenance import PROVENANCE_DEFAULTS, fill_provenance
from composite_core.datasets.vectors import Vectors
from composite_core.datasets.wildcards import get_attribute_names
from composite_core.storage.cache import digest

BOX_COLUMNS = ["x1", "y1", "x2", "y2"]
REGION_COLUMNS = ["id", "image", "object", *BOX_COLUMNS, "ignore"]
TABLES = ("images", "regions", "attributes", "relations")
OPTIONAL_TABLES = ("parents", "families", "statements")
FOLDS = 3
TEST_FOLD = FOLDS
"""Training images are in folds 0 to FOLDS - 1. Test images are one more fold."""


@dataclass(frozen=True)
class Dataset:
    """Labelled images. Ids are strings, unique within their table, and the source's own if any.

    images:      id, path, width, height, digest, group, split, fold, and `provenance`'s columns
    regions:     id, image, object, x1, y1, x2, y2, ignore
    attributes:  region, attribute, label
    relations:   subject, predicate, object

    `digest` is of the file's bytes. Images of one `group` share a `split` ("train" or "test") and
    a `fold`. Boxes count from 0, in pixels of the upright image; without boxes, a region is its
    whole image. An `ignore` region (a crowd) is neither a positive nor a negative of its object.
    `label` is "yes", "no" or "unknown", and a pair that is not listed is a no. A relation joins
    two different regions of one image, once. An "unknown" row for `wildcards.ANY_ATTRIBUTE` covers
    every attribute that the region has no row for.

    Further columns of `regions` are the user's own. `parents` has a `word` and a `parent` for each
    ancestor of an object's name. With the user's `vectors`, an image may lack a photo, and its
    `digest` is then blank.

    `families` has an `attribute` and its `family` ("red", "colour"). `statements` has the `region`,
    `family`, `value` and `label` that the source stated, before families were resolved. Each is
    None if the import did not record it. They guide edits and later imports but are not labels, so
    the data set's digest does not cover them.

    `ignored_crops` comes from edits alone, and is not saved. Each row is a crop that counts neither
    for nor against one `composite` (a key): a `region`, or if that is blank, a box in an `image`.
    """

    images: pd.DataFrame
    regions: pd.DataFrame
    attributes: pd.DataFrame
    relations: pd.DataFrame
    parents: pd.DataFrame | None = None
    vectors: Vectors | None = None
    families: pd.DataFrame | None = None
    statements: pd.DataFrame | None = None
    ignored_crops: pd.DataFrame | None = None

    @property
    def boxes(self) -> Floats:
        return self.regions[BOX_COLUMNS].to_numpy(np.float32)

    @property
    def has_boxes(self) -> bool:
        """Whether there are boxes to find. That takes a backbone, so never with `vectors`."""
        if self.vectors:
            return False
        sizes = self.images.set_index("id").loc[self.regions["image"], ["width", "height"]]
        return bool(self.boxes[:, :2].any() or (self.boxes[:, 2:] != sizes.to_numpy()).any())

    @property
    def counts(self) -> dict[str, int]:
        return {
            "images": len(self.images),
            "regions": len(self.regions),
            "objects": self.regions["object"].nunique(),
            "attributes": len(get_attribute_names(self.attributes)),
            "relations": len(self.relations),
        }

    @cached_property
    def digest(self) -> str:
        """Of the photos' contents and all labels. Where the photos lie does not matter."""
        regions = self.regions.loc[:, self.regions.columns.isin(REGION_COLUMNS)]
        images = self.images.drop(columns=["path", *PROVENANCE_DEFAULTS], errors="ignore")
        tables = [images, regions, self.attributes, self.relations]
        tables += [table for table in (self.parents, self.ignored_crops) if table is not None]
        columns = [table[name].to_numpy() for table in tables for name in table]
        return digest([*columns, self.vectors.digest] if self.vectors else columns)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name in (*TABLES, *OPTIONAL_TABLES):
            if (table := getattr(self, name)) is not None:
                table.to_parquet(folder / f"{name}.parquet", index=False)
        if self.vectors:
            self.vectors.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Dataset:
        optional = [name for name in OPTIONAL_TABLES if (folder / f"{name}.parquet").exists()]
        names = (*TABLES, *optional)
        tables = {name: pd.read_parquet(folder / f"{name}.parquet") for name in names}
        tables["images"] = fill_provenance(tables["images"])
        return cls(**tables, vectors=Vectors.load(folder))
