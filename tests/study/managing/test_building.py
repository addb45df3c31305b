import csv
import io
import shutil

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

from composite_core import Study
from composite_core.datasets.images import file_digest, read_image
from composite_core.errors import InputError
from composite_core.study.managing.adding import add_photos
from composite_core.study.managing.building import build_study, read_source, summary
from composite_core.study.managing.inventory import Inventory
from composite_core.study.managing.keeping import delete_study, rename_study
from composite_core.study.managing.sources import look_inside
from composite_core.study.views.thumbnails import stand_in

pytestmark = pytest.mark.slow


def zipped(folder):
    return shutil.make_archive(str(folder), "zip", folder.parent, folder.name)


def catalogue(rows, seed=0):
    random = np.random.default_rng(seed)
    kind, colour = random.integers(2, size=(2, rows))
    labels = pd.DataFrame({"object": np.array(["cup", "hat"])[kind]})
    labels = labels.assign(id=[f"<{seed}-{n}>" for n in range(rows)])
    labels["attributes"] = np.array(["red", "blue"])[colour]
    vectors = random.normal(size=(rows, 24)) + 5 * (np.eye(24)[kind] + np.eye(24)[2 + colour])
    return labels, pd.DataFrame(vectors, labels["id"])


def test_a_study_from_zips_outlives_the_cache_and_its_name(labelled, tmp_path):
    build_study(zipped(labelled("first", range(8))), "mine")
    add_photos(Study("mine"), zipped(labelled("second", range(8, 12))))
    shutil.rmtree(tmp_path / "cache")
    rename_study(Study("mine"), "ours")
    images = Study("ours").dataset.images
    assert Study.names() == ["ours"]
    assert len(images) == 12
    assert images["path"].map(file_digest).tolist() == images["digest"].tolist()


def test_adding_keeps_what_was_there_and_the_key_of_the_proposals(labelled):
    build_study(labelled("first", range(8)), "mine", merge=(("mug", "cup"),), near_duplicates=False)
    before = Study("mine")
    old, key = before.dataset, before.workspace().proposer.key
    second = labelled("second", [3, *range(20, 26)])
    report = add_photos(before, second, near_duplicates=False)
    study = Study("mine")
    new = study.dataset
    assert (report["counts"]["images"], report["skipped"][0]["regions"]) == (6, 1)
    for name in ("images", "regions", "attributes"):
        pd.testing.assert_frame_equal(getattr(new, name)[:8], getattr(old, name))
    assert new.images["id"].is_unique and new.regions["id"].is_unique
    assert new.images["group"].is_unique
    assert set(new.regions["object"]) == {"cup"}
    last = new.attributes.merge(new.regions, left_on="region", right_on="id").iloc[-1]
    assert last["attribute"] == "shade 25"
    assert new.images.set_index("id")["path"][last["image"]] == str(second / "6.png")
    assert study.workspace().proposer.key == key
    assert study.record["counts"] == new.counts
    assert add_photos(study, second)["counts"]["images"] == 0


def test_added_photos_follow_their_group(labelled):
    first, second = labelled("first", range(8)), labelled("second", range(20, 28))
    for folder, groups in ((first, "abcdefgh"), (second, "dhgcbafe")):
        table = pd.read_csv(folder / "labels.csv").assign(video=list(groups))
        table.to_csv(folder / "labels.csv", index=False)
    build_study(first, "mine", group_column="video")
    add_photos(Study("mine"), second, group_column="video")
    assert Study("mine").dataset.images.groupby("group")["fold"].nunique().tolist() == [1] * 8


@pytest.mark.parametrize("key", ["id", "image"])
def test_own_features_go_to_results_without_photos(key, labelled):
    labels, vectors = catalogue(160)
    build_study(labels.rename(columns={"id": key}), "shop", features=vectors)
    more, more_vectors = catalogue(40, seed=1)
    add_photos(Study("shop"), more.rename(columns={"id": key}), features=more_vectors)
    study = Study("shop")
    study.run()
    assert study.report()["counts"]["regions"] == 200
    assert study.report()["tasks"]["image_attribute"]["scores"]["ap"]["independent"] > 0.9
    assert study.find("red cup")["outcome"][0] == "right"
    study.export(study.folder.parents[1] / "exported")
    assert "&lt;0-1&gt;" in stand_in("shop", "<0-1>")
    folder = labelled("photos", range(4))
    with pytest.raises(InputError, match="your own feature vectors"):
        study.locate("red cup", folder / "0.png")
    with pytest.raises(InputError, match="same kind"):
        add_photos(study, folder)

    shuffled = vectors.sample(frac=1, random_state=0).set_axis(vectors.index)
    build_study(labels.rename(columns={"id": key}), "control", features=shuffled)
    Study("control").run()
    assert Study("control").report()["tasks"]["image_attribute"]["scores"]["ap"]["joint"] < 0.5


def test_vectors_of_several_boxes_in_a_photo_are_ranked_each_by_itself():
    labels, vectors = catalogue(160)
    rows = labels.index
    labels = labels.assign(image=rows // 4, x1=rows % 4 * 10, y1=0, w=10, h=10)
    build_study(labels, "boxes", features=vectors)
    Study("boxes").run()
    assert Study("boxes").report()["tasks"]["image_attribute"]["scores"]["ap"]["joint"] > 0.9


def test_deleting_spares_the_users_photos_and_waits_for_a_run(labelled):
    folder = labelled("first", range(8))
    for name in ("mine", "other"):
        build_study(folder, name)
    study = Study("mine")
    for name in ("other", "../up"):
        with pytest.raises(InputError):
            rename_study(study, name)
    with FileLock(study.folder / "run.lock"), pytest.raises(InputError, match="worked on"):
        delete_study(study)
    delete_study(study)
    assert [path.name for path in study.folder.parent.iterdir()] == ["other"]
    assert len(list(folder.glob("*.png"))) == 8


def test_a_source_offers_its_tables_and_guesses_the_side_files(labelled):
    folder = labelled("first", range(4))
    (folder / "Parents.csv").write_text("word,parent\nmug,dish")
    (folder / "prices.csv").write_text("a,b\n1,2")
    contents = look_inside(zipped(folder))
    assert [one.path.name for one in contents.labellings] == ["labels.csv", "prices.csv"]
    assert contents.guess("parents").name == "Parents.csv"


def test_notices_are_counted_by_sort_and_stay_text_in_a_spreadsheet(labelled):
    folder = labelled("first", range(4))
    with (folder / "labels.csv").open("a") as file:
        file.write("8,=1+1.png,mug,1,1,9,9,\n9,gone.png,mug,1,1,9,9,\n")
    read = read_source(folder)
    held = Inventory(read.dataset, summary(read))
    assert held.reasons["count"].tolist() == [2]
    rows = csv.DictReader(io.StringIO(held.notices_csv().decode("utf-8-sig")))
    assert [row["where"] for row in rows] == ["'=1+1.png", "gone.png"]


def test_a_resized_copy_of_a_photo_is_found_by_the_backbone(real_data, tmp_path):
    originals = sorted((real_data / "vrd").rglob("*.jpg"))[:8]
    for number, path in enumerate(originals):
        shutil.copyfile(path, tmp_path / f"{number}.jpg")
    read_image(originals[2]).reduce(2).save(tmp_path / "8.jpg")
    labels = pd.DataFrame({"image": [f"{n}.jpg" for n in range(9)], "object": "scene"})
    images = read_source(labels, images=tmp_path, near_duplicates=True).dataset.images
    assert images["id"][images["group"].duplicated(False)].tolist() == ["2.jpg", "8.jpg"]


def test_the_commands(labelled, composites):
    first, second = labelled("first", range(8)), labelled("second", range(7, 12))
    words = "--merge", "mug=cup", "--drop", "shade 0"
    assert composites("import", zipped(first), "--name", "a", *words)[0] == 0
    assert composites("rename", "a", "b")[0] == 0
    for extra, photos in ((["--dry-run"], 8), ([], 12)):
        assert "4 images" in composites("import", second, "--name", "b", "--add", *extra)[1]
        assert len(Study("b").dataset.images) == photos
    assert Study("b").dataset.counts["attributes"] == 11
    assert set(Study("b").dataset.regions["object"]) == {"cup"}
    assert (composites("delete", "b")[0], Study.names()) == (2, ["b"])
    assert (composites("delete", "b", "--yes")[0], Study.names()) == (0, [])
