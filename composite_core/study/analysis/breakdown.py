"""The outcomes of some composites: their rows, their prices, and tables that sum them up."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from composite_core.composites import Composite
from composite_core.datasets.labels import Labels
from composite_core.evaluation.kinds import ERRORS, GROUPS, KINDS
from composite_core.evaluation.outcomes import Diagnosis
from composite_core.evaluation.prices import fixed_ap, prices
from composite_core.study.analysis.rows import listed, row_table

_VISIBLE = 0.0005
_PRICED = {name: [name] for name in ERRORS} | GROUPS


@dataclass(frozen=True, eq=False)
class Breakdown:
    """`rows` are described in `analysis.rows`.

    `prices` has, by composite and strategy, the `instances`, the `ap`, and the AP that fixing each
    kind or each of TIDE's groups would return. It leaves out composites with too few instances.
    """

    rows: pd.DataFrame
    prices: pd.DataFrame

    @classmethod
    def of(
        cls,
        diagnoses: Iterable[tuple[str, Diagnosis]],
        labels: Labels,
        min_instances: int,
        everything: bool,
    ) -> Breakdown:
        parts, priced = [], []
        for strategy, one in diagnoses:
            parts.append((one.composite, strategy, listed(one, labels, everything)))
            if (count := len(one.instances.kind)) >= min_instances:
                own = prices(one, _PRICED).values()
                priced.append((one.composite.key, strategy, count, fixed_ap(one), *own))
        table = pd.DataFrame(priced, columns=["composite", "strategy", "instances", "ap", *_PRICED])
        return cls(
            row_table(parts, labels), table.set_index(["composite", "strategy"]).astype(float)
        )

    @cached_property
    def means(self) -> pd.DataFrame:
        """By strategy, the mean AP and prices. As in TIDE, a price is never below zero."""
        return self.prices.groupby("strategy", sort=False).mean().clip(lower=0)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each strategy and outcome that occurs, with its `count`, `price` and TIDE `group`."""
        table = self.rows.groupby(["strategy", "outcome"]).size().rename("count").to_frame()
        price = self.means[ERRORS].rename_axis(columns="outcome").stack().rename("price")
        table = (
            table.join(price[(price >= _VISIBLE) | price.index.isin(table.index)], how="outer")
            .fillna(0)
            .astype({"count": int})
        )
        table = table.reset_index().sort_values(
            "outcome", key=lambda names: names.map(list(KINDS).index), kind="stable"
        )
        return table.assign(group=[KINDS[name].group for name in table["outcome"]]).reset_index(
            drop=True
        )

    def rows_of(self, strategy: str) -> pd.DataFrame:
        return self._by_strategy.get(strategy, self.rows[:0])

    def worst_composites(self, strategy: str, count: int = 20) -> pd.DataFrame:
        """The lowest APs: composite, outcome, count and price, for each kind of error."""
        table = self.prices.reset_index().query("strategy == @strategy").nsmallest(count, "ap")
        cells = table.melt(["composite", "ap"], ERRORS, "outcome", "price")
        rows = self.rows_of(strategy)
        counts = rows.groupby(["composite", "outcome"]).size().rename("count")
        return cells.join(counts, on=["composite", "outcome"], how="inner").sort_values(
            ["ap", "composite"]
        )

    def confusions(self, strategy: str, count: int = 15) -> pd.DataFrame:
        """The commonest: a composite, what its wrong detections are labelled as, and a count."""
        counts = self._misnamed(strategy).groupby(["composite", "seen_as"]).size()
        return counts.nlargest(count).rename("count").reset_index()

    def confused(self, strategy: str, composite: str, seen_as: str) -> pd.DataFrame:
        """The rows behind one of the `confusions`."""
        rows = self._misnamed(strategy)
        return rows[(rows["composite"] == composite) & (rows["seen_as"] == seen_as)]

    @cached_property
    def _by_strategy(self) -> dict[str, pd.DataFrame]:
        return {str(name): rows for name, rows in self.rows.groupby("strategy")}

    def _misnamed(self, strategy: str) -> pd.DataFrame:
        """The right object with no rival attribute is confused with nothing."""
        rows = self.rows_of(strategy)
        rows = rows[rows["outcome"].isin(GROUPS["Cls"]) & ~rows["labelled"]]
        objects = {key: Composite.from_key(key).object for key in rows["composite"].unique()}
        return rows[rows["seen_as"] != rows["composite"].map(objects)]


def photo_changes(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """From two sets of rows: the photos whose `first` and `second` counts of mistakes differ.

    The most improved come first, and the most worsened last.
    """
    counts = [rows.groupby("image")["mistake"].sum() for rows in (first, second)]
    table = pd.concat(counts, axis=1, keys=["first", "second"]).fillna(0).astype(int)
    table["change"] = table["second"] - table["first"]
    return table[table["change"] != 0].sort_values("change", kind="stable").reset_index()
