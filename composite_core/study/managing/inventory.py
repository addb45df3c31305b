"""What a data set holds, for a user to check before building on it."""

import csv
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from composite_core.datasets.labels import Labels
from composite_core.datasets.tables import TEST_FOLD, Dataset

NOTICE_COLUMNS = ["what", "where", "why", "images", "regions", "relations"]
_FORMULA = re.compile(r"^(?=\s*[=+\-@])")


@dataclass(frozen=True)
class Sample:
    """A row of the images, and its regions with their `phrase`."""

    image: Any
    regions: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Inventory:
    """`report` has the `skipped` and `changed` notices of the import."""

    dataset: Dataset
    report: dict[str, Any]

    @cached_property
    def words(self) -> pd.DataFrame:
        """kind, word and examples, the commonest first, indexed as `ImportOptions.drop` has it."""
        columns = {
            "object": self.dataset.regions["object"],
            "attribute": self._affirmed["attribute"],
            "predicate": self.dataset.relations["predicate"],
        }
        counts = pd.concat({kind: words.value_counts() for kind, words in columns.items()})
        table = counts.rename_axis(["kind", "word"]).reset_index(name="examples")
        table.index = pd.Index([f"{k}:{word}" for k, word in counts.index])
        return table.sort_values("examples", ascending=False, kind="stable")

    @cached_property
    def phrases(self) -> pd.Series:
        """For each composite's words, the training photos that hold it. The commonest first."""
        labels = Labels(self.dataset)
        counts = pd.concat([labels.composite_photos(triplets) for triplets in (False, True)])
        return counts.sort_values(ascending=False, kind="stable")

    @property
    def test_photos(self) -> int:
        return int((self.dataset.images["fold"] == TEST_FOLD).sum())

    @cached_property
    def notices(self) -> pd.DataFrame:
        kinds = ("skipped", "changed")
        rows = [{"what": kind, **one} for kind in kinds for one in self.report.get(kind, [])]
        return pd.DataFrame(rows, columns=NOTICE_COLUMNS)

    @cached_property
    def reasons(self) -> pd.DataFrame:
        """The first notice of each sort, with its `count`. Names and numbers make no new sort."""
        notices = self.notices
        sort = (
            notices["why"]
            .astype("str")
            .str.replace(r'"[^"]*"|\S*[\d/\\]\S*|\S+\.\w\S*', "", regex=True)
        )
        grouped = notices.groupby([notices["what"], sort.rename("sort")], sort=False)
        return notices.assign(count=grouped["why"].transform("size")).loc[grouped.head(1).index]

    def notices_csv(self) -> bytes:
        """A spreadsheet would run a cell that starts as a formula does."""
        cells = self.notices.astype("str").map(lambda cell: _FORMULA.sub("'", cell))
        return str(cells.to_csv(index=False, quoting=csv.QUOTE_ALL)).encode("utf-8-sig")

    def samples(self, count: int, seed: int = 0) -> list[Sample]:
        images, regions = self.dataset.images, self.dataset.regions
        usable = images[(images["digest"] != "") & images["id"].isin(regions["image"])]
        chosen = usable.iloc[np.random.default_rng(seed).permutation(len(usable))[:count]]
        regions = regions[regions["image"].isin(chosen["id"])]
        yes = self._affirmed[self._affirmed["region"].isin(regions["id"])]
        words = yes.groupby("region")["attribute"].agg(lambda own: f" ({', '.join(own[:3])})")
        phrases = regions["object"] + regions["id"].map(words).fillna("").astype("str")
        regions = regions.assign(phrase=phrases)
        return [Sample(row, regions[regions["image"] == row.id]) for row in chosen.itertuples()]

    @cached_property
    def _affirmed(self) -> pd.DataFrame:
        return self.dataset.attributes[self.dataset.attributes["label"] == "yes"]
