from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from composite_core.datasets.additions import ImportTarget
from composite_core.datasets.importing import ImportOptions, read_dataset
from composite_core.datasets.wildcards import expand_wildcards, get_attribute_names

pytestmark = pytest.mark.slow

FAMILY_COLUMNS = ("colour", "material", "shiny")
FEATURES = pd.DataFrame(
    np.random.default_rng(0).normal(size=(100, 32)), pd.Index(map(str, range(100)), name="id")
)
ROWS = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["cup", "mug", "hat"]),
        "colour": st.sampled_from(["", "red", "Blue", "silver", "red;blue"]),
        "material": st.sampled_from(["", "wood", "silver", "unknown"]),
        "shiny": st.sampled_from(["", "yes", "no"]),
        "attributes": st.sampled_from(["", "old", "wooden", "old;red"]),
        "shop": st.sampled_from(["", "", "", "north", "south"]),
    }
)
SPLITS = st.lists(st.sampled_from(["", "train", "val", "test"]), min_size=1, max_size=3)
WORD_OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "missing": st.sampled_from(["no", "unknown"]),
        "merge": st.just((("wood", "wooden"), ("mug", "cup"))),
        "drop": st.just(("old",)),
    },
)


def import_labels(labels, target=None, features=FEATURES, **options):
    return read_dataset(labels, ImportOptions(features=features, **options), target=target)


def create_target(imported, **fields):
    return ImportTarget(imported.dataset, imported.word_options, imported.column_options, **fields)


def create_labels(first_id, **columns):
    labels = pd.DataFrame(columns).assign(object="cup")
    return labels.assign(id=[str(first_id + row) for row in labels.index])


def get_labels(dataset):
    attributes = expand_wildcards(dataset.attributes, get_attribute_names(dataset.attributes))
    return sorted(attributes.itertuples(index=False, name=None))


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.lists(ROWS, min_size=1, max_size=5), SPLITS), min_size=2, max_size=3),
    WORD_OPTIONS,
)
@pytest.mark.slow
def test_adding_gives_the_labels_and_given_splits_of_one_import(batches, word_options):
    tables = []
    for rows, splits in batches:
        ids = [str(sum(map(len, tables)) + index) for index in range(len(rows))]
        tables.append(pd.DataFrame(rows).assign(id=ids, split=np.resize(splits, len(rows))))
    options = word_options | {
        "object_column": "kind",
        "attribute_columns": FAMILY_COLUMNS,
        "group_column": "shop",
    }
    with pytest.MonkeyPatch.context() as patch:  # These tables are too small for three folds.
        patch.setattr("composite_core.datasets.importing.check_folds", lambda *_: None)
        expected = import_labels(pd.concat(tables), **options)
        imported = import_labels(tables[0], **options)
    for table in tables[1:]:
        imported = import_labels(table, create_target(imported))
    actual = imported.dataset
    pd.testing.assert_frame_equal(actual.regions, expected.dataset.regions)
    assert get_labels(actual) == get_labels(expected.dataset)
    assert actual.images["group"].tolist() == expected.dataset.images["group"].tolist()
    assert (actual.images.groupby("group")["fold"].nunique() == 1).all()
    if not any("new split" in notice.why for notice in expected.changed):
        is_given = actual.images["source_split"] != ""
        assert actual.images["split"][is_given].equals(expected.dataset.images["split"][is_given])


def test_added_test_images_stay_in_the_test_split():
    first = import_labels(create_labels(0, split=["train"] * 20 + ["test"] * 4))
    images = import_labels(
        create_labels(50, split=["test"] * 12), create_target(first)
    ).dataset.images
    assert images["split"][24:].tolist() == ["test"] * 12
    pd.testing.assert_frame_equal(images[:24], first.dataset.images)


def test_an_added_copy_joins_the_fold_of_its_original():
    first = import_labels(create_labels(0, note=[""] * 40))
    copies = FEATURES[:40].set_axis(FEATURES.index[50:90]) + 0.01
    added = import_labels(create_labels(50, note=[""] * 40), create_target(first), copies)
    assert added.dataset.images["fold"].tolist() == first.dataset.images["fold"].tolist() * 2


def test_the_group_of_a_known_image_joins_its_fold():
    first = import_labels(create_labels(0, note=[""] * 8))
    labels = create_labels(0, video=[*"abcdefgh"] * 2)
    images = import_labels(labels, create_target(first), group_column="video").dataset.images
    assert images["group"].tolist() == first.dataset.images["group"].tolist() * 2


def test_the_minimum_count_is_of_all_labels():
    first = import_labels(create_labels(0, attributes=["old", "old", "old", "new"]), min_count=3)
    added = import_labels(
        create_labels(50, attributes=["new", "old;new", "odd"]), create_target(first)
    )
    counts = added.dataset.attributes["attribute"].value_counts()
    assert (counts.to_dict(), len(added.dataset.regions)) == ({"old": 4, "new": 3}, 7)


def test_a_word_dropped_from_an_addition_stays_in_the_study():
    first = import_labels(create_labels(0, attributes=["old", "new"]))
    added = import_labels(
        create_labels(50, attributes=["old"]), create_target(first), drop=("old",)
    )
    assert get_labels(added.dataset) == get_labels(first.dataset)


def test_aliases_and_families_apply_again_without_their_files(tmp_path):
    files = {"aliases": tmp_path / "aliases.csv", "families": tmp_path / "families.csv"}
    files["aliases"].write_text("word,alias\nred,crimson")
    files["families"].write_text("word,family\nred,colour\nblue,colour")
    target = create_target(import_labels(create_labels(0, attributes=["blue"]), **files))
    for path in files.values():
        path.unlink()
    added = import_labels(create_labels(50, attributes=["crimson", ""]), target)
    assert get_labels(added.dataset) == [
        ("0", "blue", "yes"),
        ("50", "red", "yes"),
        ("51", "blue", "unknown"),
        ("51", "red", "unknown"),
    ]


def test_an_attribute_that_edits_name_is_not_renamed():
    labels = create_labels(0, colour=["silver", "red"], material=["wood", "silver"])
    first = import_labels(labels[:1], attribute_columns=("colour", "material"))
    target = create_target(first, edited_attributes=frozenset({"silver"}))
    assert get_labels(import_labels(labels[1:], target).dataset) == [
        ("0", "silver", "yes"),
        ("0", "wood", "yes"),
        ("1", "red", "yes"),
        ("1", "silver (material)", "yes"),
    ]


def test_a_missing_column_is_unknown():
    first = import_labels(create_labels(0, colour=["red", "blue"]), attribute_columns=("colour",))
    added = import_labels(create_labels(50, note=[""]), create_target(first))
    assert get_labels(added.dataset)[2:] == [("50", "blue", "unknown"), ("50", "red", "unknown")]


@pytest.mark.parametrize("has_blanks", [True, False])
@pytest.mark.parametrize("columns", [(), FAMILY_COLUMNS])
def test_a_study_without_stored_options_gets_the_labels_of_one_import(has_blanks, columns):
    labels = create_labels(
        0,
        colour=[
            "red",
            "blue",
            "silver",
            "blue",
            "" if has_blanks else "red",
            "silver",
            "",
            "red",
            "green",
        ],
        material=["wood", "silver", "wood", "wood", "silver", "wood", "wood", "", "wood"],
        shiny=["yes", "no", "", "no", "yes", "", "yes", "no", "no"],
    )
    stored = import_labels(labels[:5], attribute_columns=FAMILY_COLUMNS).dataset
    target = ImportTarget(replace(stored, statements=None, families=None))
    actual = import_labels(labels[5:], target, attribute_columns=columns).dataset
    expected = import_labels(labels, attribute_columns=FAMILY_COLUMNS).dataset
    assert get_labels(actual) == get_labels(expected)
    assert actual.images["fold"][:5].equals(stored.images["fold"])
