"""Several strategies' detections of one phrase, photo by photo."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from composite_core.arrays import Floats
from composite_core.datasets.tables import BOX_COLUMNS

SHOWN = 3
"""At most as many as a run keeps for every photo that holds the phrase."""
ORDERS = {
    "best": "Best",
    "worst": "Worst",
    "disagreement": "Biggest disagreement",
    "false_alarms": "False alarms",
}


@dataclass(frozen=True)
class Tally:
    """`wrong` is a lower bound unless `exact`: a run keeps only the head of the wrong ones."""

    right: int
    wrong: int
    exact: bool


@dataclass(frozen=True, eq=False)
class Comparison:
    """`truth` gives the true boxes (instances, slots, 4) of each photo that holds the phrase.

    `detections` are by strategy, best first, and `answer` is the recommended strategy.
    """

    detections: Mapping[str, pd.DataFrame]
    answer: str
    truth: Mapping[str, Floats]

    @property
    def instances(self) -> int:
        return sum(map(len, self.truth.values()))

    @cached_property
    def orders(self) -> list[str]:
        """Those of ORDERS that have any photo to show."""
        return [order for order in ORDERS if self.photos(order)]

    def photos(self, order: str, threshold: float = 0.0) -> list[str]:
        """Photo ids. False alarms are in photos without the phrase; the rest are those with it."""
        if order == "false_alarms":
            rows = pd.concat(self.detections.values())
            rows = rows[(rows["outcome"] == "wrong") & (rows["probability"] >= threshold)]
            rows = rows[~rows["image"].isin(list(self.truth))]
            return list(rows.sort_values("probability", ascending=False)["image"].unique())
        merit = self._merit
        if order != "disagreement":
            keys = merit[self.answer] * (-1 if order == "best" else 1)
        elif "joint" in merit:
            keys = -(merit["joint"] - merit["independent"]).abs()
        else:
            return []
        return list(keys.sort_values(kind="stable").index)

    def shown(self, strategy: str, image: str, threshold: float = 0.0) -> pd.DataFrame:
        """The photo's best detections, one per true instance, that reach the threshold."""
        rows = self._leading[strategy]
        return rows[(rows["image"] == image) & (rows["probability"] >= threshold)]

    def tally(self, strategy: str, threshold: float) -> Tally:
        """Over all test photos."""
        rows = self.detections[strategy]
        passed = rows[(rows["probability"] >= threshold) & (rows["outcome"] != "unknown")]
        right = int((passed["outcome"] == "right").sum())
        counted = int(passed["rank"].max()) if len(passed) else 0
        exact = bool((rows["probability"][rows["in_head"]] < threshold).any())
        return Tally(right, counted - right, exact)

    @cached_property
    def _wanted(self) -> pd.Series:
        return pd.Series({image: min(len(b), SHOWN) for image, b in self.truth.items()}, dtype=int)

    @cached_property
    def _leading(self) -> dict[str, pd.DataFrame]:
        return {
            name: rows[rows.groupby("image").cumcount() < rows["image"].map(self._wanted).fillna(1)]
            for name, rows in self.detections.items()
        }

    @cached_property
    def _merit(self) -> pd.DataFrame:
        """Per photo and strategy. Right beats wrong; then sure beats unsure, and near beats far."""

        def per_photo(rows: pd.DataFrame) -> pd.Series:
            merit = (rows["overlap"] / 2).mask(rows["outcome"] == "unknown", 0.5)
            merit = merit.mask(rows["outcome"] == "right", 1 + rows["probability"])
            total = merit.groupby(rows["image"]).sum()
            return total.reindex(self._wanted.index, fill_value=0) / self._wanted

        return pd.DataFrame({name: per_photo(rows) for name, rows in self._leading.items()})


def boxes_of(detections: pd.DataFrame) -> Floats:
    """(detections, slots, 4)"""
    columns = [name for name in detections if name.removeprefix("target_") in BOX_COLUMNS]
    return np.asarray(detections[columns]).reshape(len(detections), len(columns) // 4, 4)
