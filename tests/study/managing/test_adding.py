import pandas as pd
import pytest

from composite_core import Study
from composite_core.study.managing.adding import add_photos
from composite_core.study.managing.building import build_study

pytestmark = pytest.mark.slow


def set_columns(directory, **columns):
    path = directory / "labels.csv"
    pd.read_csv(path).drop(columns="attributes").assign(**columns).to_csv(path, index=False)
    return directory


def test_the_command_applies_the_stored_column_options(labelled, composites):
    first = set_columns(labelled("first", range(8)), Colour=["red", "blue"] * 4, sku=[*"abcdefgh"])
    second = set_columns(labelled("second", [20, 21]), Colour=["green", ""], sku=[*"ax"])
    columns = "--attribute-column", "colour", "--group-column", "sku"
    assert composites("import", first, "--name", "shop", *columns)[0] == 0
    assert composites("import", second, "--name", "shop", "--add")[0] == 0
    dataset = Study("shop").dataset
    assert dataset.attributes[8:].to_numpy().tolist() == [
        ["0~2", "green", "yes"],
        *(["1~2", colour, "unknown"] for colour in ("red", "blue", "green")),
    ]
    assert dataset.images["group"][8:].tolist() == ["a", "x"]
    assert dataset.families.to_numpy().tolist() == [[c, "colour"] for c in ("red", "blue", "green")]


@pytest.mark.parametrize(
    ("first_split", "second_split", "keeps_snapshot"),
    [("train", "test", True), ("test", "train", False)],
)
def test_splits_given_in_two_steps_hold_and_proposals_never_see_test_images(
    labelled, first_split, second_split, keeps_snapshot
):
    build_study(set_columns(labelled("first", range(8)), split=first_split), "shop")
    second = set_columns(labelled("second", range(20, 28)), split=second_split)
    report = add_photos(Study("shop"), second)
    study = Study("shop")
    assert study.dataset.images["split"].tolist() == [first_split] * 8 + [second_split] * 8
    moved = [one for one in report["changed"] if f"Moved to {first_split}ing" in one["why"]]
    assert len(moved) == (2 if keeps_snapshot else 6)
    assert len(study.pinned.images) == (8 if keeps_snapshot else 16)
