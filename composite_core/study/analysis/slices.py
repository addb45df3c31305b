"""Where a model does worse: the share of true instances that it finds, in slices of them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from composite_core.datasets.boxes import area
from composite_core.datasets.tables import BOX_COLUMNS, REGION_COLUMNS
from composite_core.evaluation.resampling import Z_95
from composite_core.study.analysis.columns import own_columns
from composite_core.study.store import Store

MIN_INSTANCES = 5
MAX_VALUES = 30
_SIZES = {0.02: "under 2% of the photo", 0.1: "2% to 10%", 0.35: "10% to 35%", np.inf: "over 35%"}
_QUARTERS = 4


def slice_members(store: Store, rows: pd.DataFrame) -> pd.DataFrame:
    """`by`, `slice` and `instance`: each slice that each of the rows' true instances is in."""
    dataset = store.dataset
    regions = dataset.regions.set_index("id")
    regions = regions[regions.index.isin(rows["instance"])]
    photos = dataset.images.set_index("id").loc[regions["image"]].set_axis(regions.index)

    def facts() -> Iterator[tuple[str, pd.Series]]:
        if store.record["has_boxes"]:
            share = area(regions[BOX_COLUMNS].to_numpy()) / (photos["width"] * photos["height"])
            yield "Box size", pd.cut(share, [0, *_SIZES], labels=[*_SIZES.values()]).sort_values()
        folds = "training, fold " + (photos["fold"] + 1).astype("str")
        yield "Split", folds.where(photos["split"] != "test", "test").sort_values()
        yield "Object", regions["object"].sort_values()
        stated = dataset.attributes[dataset.attributes["label"] == "yes"]
        yield (
            "Attribute",
            stated[stated["region"].isin(regions.index)].set_index("region")["attribute"],
        )
        added = (
            own_columns(store, level).reindex(ids)
            for level, ids in (("image", regions["image"]), ("region", regions.index))
        )
        for table in (regions.drop(columns=REGION_COLUMNS[1:]), *added):
            for name, cells in table.set_axis(regions.index).items():
                yield str(name), _grouped(cells[cells.notna() & (cells != "")])

    tables = [
        pd.DataFrame(
            {"by": by, "slice": values.to_numpy(str), "instance": values.index}, dtype="str"
        )
        for by, values in facts()
    ]
    return pd.concat(tables, ignore_index=True).drop_duplicates()


def slice_table(rows: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    """For one strategy's rows: each slice's `instances`, and the `share` of them that is `found`.

    `low` and `high` are Wilson's 95% interval. A `weak` slice has all of that below the `overall`
    share. Slices that hold every instance are left out.
    """
    instances = rows[rows["instance"] != ""]
    found = (instances["outcome"] == "right").groupby(instances["instance"]).agg(["size", "sum"])
    table = members.join(found, on="instance", how="inner")
    table = table.groupby(["by", "slice"], sort=False)[["size", "sum"]].sum().reset_index()
    table = table.rename(columns={"size": "instances", "sum": "found"})
    table = table[table["instances"] < len(instances)]
    count, z2 = table["instances"], Z_95**2
    share = table["found"] / count
    centre = (table["found"] + z2 / 2) / (count + z2)
    reach = Z_95 * np.sqrt(count * share * (1 - share) + z2 / 4) / (count + z2)
    overall = found["sum"].sum() / max(len(instances), 1)
    weak = (centre + reach < overall) & (count >= MIN_INSTANCES)
    return table.assign(
        share=share, low=centre - reach, high=centre + reach, overall=overall, weak=weak
    )


def _grouped(cells: pd.Series) -> pd.Series:
    """Many different numbers are cut into quarters."""
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    if numbers.nunique() <= 2 * _QUARTERS or not np.isfinite(numbers).all():
        return cells.sort_values()
    numbers = numbers.sort_values()
    quarters = numbers.groupby(pd.qcut(numbers, _QUARTERS, duplicates="drop"))
    return quarters.transform("min").map("{:g} to ".format) + quarters.transform("max").map(
        "{:g}".format
    )
