from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from composite_core.datasets.formats import sun
from composite_core.datasets.options import ImportOptions
from composite_core.datasets.splits import assign_folds
from composite_core.datasets.tables import TABLES, TEST_FOLD, Dataset


def catalogue(count=480, **columns):
    """Sixty composites, each in every sixtieth image."""
    ids = [str(number) for number in range(count)]
    objects, attributes = ([str(n % size) for n in range(count)] for size in (5, 12))
    return Dataset(
        pd.DataFrame({"id": ids, **columns}, dtype="str"),
        pd.DataFrame({"id": ids, "image": ids, "object": objects}, dtype="str"),
        pd.DataFrame({"region": ids, "attribute": attributes, "label": "yes"}, dtype="str"),
        pd.DataFrame(columns=["subject", "predicate", "object"], dtype="str"),
    )


def test_each_composite_is_spread_over_test_and_folds():
    folds = assign_folds(catalogue()).images["fold"]
    counts = pd.crosstab(np.arange(480) % 60, folds)
    assert counts.shape == (60, 4)
    assert counts.isin([1, 2, 3]).all(axis=None)
    assert folds.value_counts().between(110, 130).all()


def test_triplets_are_spread_too():
    data = catalogue(240)
    second = data.regions.assign(id=data.regions["id"] + "b")
    predicates = [str(number // 8) for number in range(240)]
    relations = {"subject": data.regions["id"], "predicate": predicates, "object": second["id"]}
    regions = pd.concat([data.regions, second]).assign(object="thing")
    data = Dataset(data.images, regions, data.attributes[:0], pd.DataFrame(relations))
    assert (pd.crosstab(np.array(predicates), assign_folds(data).images["fold"]) >= 1).all(
        axis=None
    )


def test_groups_stay_whole():
    images = assign_folds(catalogue(group=[str(n // 7) for n in range(480)])).images
    assert (images.groupby("group")["fold"].nunique() == 1).all()
    assert images["fold"].nunique() == 4


def test_the_order_of_rows_does_not_matter():
    data = catalogue()
    shuffled = Dataset(*(getattr(data, name).sample(frac=1, random_state=0) for name in TABLES))
    assert assign_folds(shuffled).images.sort_index().equals(assign_folds(data).images)


def test_test_labels_do_not_move_training_folds():
    split = np.where(np.arange(480) % 7 < 2, "test", "train")
    data = catalogue(split=split)
    expected = assign_folds(data).images
    assert (expected["split"] == split).all()
    assert ((expected["fold"] == TEST_FOLD) == (split == "test")).all()

    def relabelled(side):
        attributes = data.attributes.copy()
        attributes.loc[split == side, "attribute"] = "0 new"
        return assign_folds(replace(data, attributes=attributes)).images

    assert relabelled("test").equals(expected)
    assert not relabelled("train").equals(expected)


@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_tiny_set_trains_first(count):
    assert (assign_folds(catalogue(count)).images["split"] == "train").sum() >= min(count, 3)


def test_suns_split_comes_nearer_to_five_test_images_than_a_share_does(real_data):
    files = sun.FORMAT.find(list((real_data / "sun" / "SUNAttributeDB").iterdir()))
    draft = sun.read(files, ImportOptions())
    regions = draft.regions[:2000].astype({"image": "str"}).assign(id=lambda rows: rows["image"])
    yes = draft.attributes.query("label == 'yes' and region < 2000").astype({"region": "str"})
    dataset = Dataset(regions[["id"]], regions, yes, draft.relations)

    def with_five(aim):
        tested = assign_folds(dataset, aim).images["split"] == "test"
        rows = yes.merge(regions.assign(tested=tested), left_on="region", right_on="id")
        counts = rows.groupby(["object", "attribute"])["tested"].agg(["sum", "size"])
        return (counts["sum"][counts["size"] >= 9] == 5).mean()

    assert with_five(sun.FORMAT.test_images) > 2 * with_five(None)
