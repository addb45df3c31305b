import io
import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from composite_core.composites import Concept
from composite_core.datasets.labels import Labels
from composite_core.study.exports.labels import coco_files, csv_files
from tests.small_studies import BOX, import_study, write_images

NAMES = [f"shoot/{part}/{letter}.jpg" for part in ("day", "night") for letter in "abcdefgh"]
WRITERS = pytest.mark.parametrize("write_files", [csv_files, coco_files])


@pytest.fixture(scope="module")
def source_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("source")
    write_images(directory, NAMES)
    labels = pd.DataFrame({"image": NAMES, "object": ["boy", "man", "person", "dog"] * 4})
    labels = labels.assign(
        attributes=["navy", "red"] * 8,
        unknown=["red", "", "", ""] * 4,
        video=[f"video {index // 2}" for index in range(16)],
        split=["train"] * 8 + ["val"] * 4 + ["test"] * 4,
    )
    labels.assign(**BOX).to_csv(directory / "labels.csv", index=False)
    (directory / "parents.csv").write_text("word,parent\nboy,man\nman,person\nnavy,blue\n")
    return directory


@pytest.fixture(scope="module")
def archive_study(source_directory, tmp_path_factory):
    archive = shutil.make_archive(tmp_path_factory.mktemp("zip") / "data", "zip", source_directory)
    return import_study(archive, group_column="video")


def read_exported_names(dataset):
    return pd.read_csv(io.BytesIO(csv_files(dataset)["labels.csv"]))["image"].tolist()


def import_again(dataset, write_files, directory, images):
    for name, content in write_files(dataset).items():
        (directory / name).write_bytes(content)
    return import_study(directory, images=images).dataset


def tabulate_labels(dataset):
    """Return each region's split, group and label for each word, by image digest."""
    labels, images = Labels(dataset), dataset.images.set_index("id")
    concepts = [Concept(name) for name in ("boy", "man", "person", "dog")]
    concepts += [Concept(attributes=(name,)) for name in ("navy", "blue", "red")]
    table = images.loc[dataset.regions["image"], ["digest", "split", "source_split", "group"]]
    table = table.assign(**{concept.phrase: labels.of(concept) for concept in concepts})
    return table.set_index("digest").sort_index()


def test_labels_from_an_archive_keep_the_source_image_names(archive_study):
    assert read_exported_names(archive_study.dataset) == NAMES
    files = coco_files(archive_study.dataset)
    contents = [json.loads(files[f"instances_{split}.json"]) for split in ("train", "val", "test")]
    assert [image["file_name"] for content in contents for image in content["images"]] == NAMES


def test_a_study_without_stored_source_names_exports_its_table_names(archive_study):
    dataset = archive_study.dataset
    assert (
        read_exported_names(replace(dataset, images=dataset.images.assign(source_name=""))) == NAMES
    )


def test_two_images_with_one_source_name_get_distinct_names(archive_study):
    dataset = archive_study.dataset
    images = dataset.images.assign(source_name=[NAMES[1], *NAMES[1:]])
    names = read_exported_names(replace(dataset, images=images))
    assert len(set(names)) == len(NAMES)
    assert names[2:] == NAMES[2:]


@WRITERS
def test_parents_groups_and_splits_import_again(
    archive_study, source_directory, tmp_path, write_files
):
    dataset = archive_study.dataset
    actual = import_again(dataset, write_files, tmp_path, source_directory)
    assert actual.images["group"].nunique() == 8
    pd.testing.assert_frame_equal(actual.parents, dataset.parents)
    pd.testing.assert_frame_equal(tabulate_labels(actual), tabulate_labels(dataset))


@WRITERS
def test_wildcards_and_their_exceptions_import_again(
    archive_study, source_directory, tmp_path, write_files
):
    dataset = archive_study.dataset
    first, second = dataset.regions["id"][[1, 3]]
    rows = [(first, "*", "unknown"), (second, "*", "unknown"), (second, "navy", "no")]
    added = pd.DataFrame(rows, columns=dataset.attributes.columns)
    dataset = replace(dataset, attributes=pd.concat([dataset.attributes, added], ignore_index=True))
    actual = import_again(dataset, write_files, tmp_path, source_directory)
    pd.testing.assert_frame_equal(tabulate_labels(actual), tabulate_labels(dataset))
