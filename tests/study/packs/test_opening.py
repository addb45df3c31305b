"""A pack is untrusted input."""

import io
import json
import stat
import zipfile

import numpy as np
import pandas as pd
import pytest

from composite_core import Study
from composite_core.errors import InputError
from composite_core.storage.places import cache_folder, studies_folder

IMAGES, RUN = "dataset/images.parquet", "runs/1/run.json"
FEATURES = "pack/regions/vectors.npy"


def altered(source, target, changes):
    """`changes` gives for a member a function of its bytes, or None to leave it out."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        held = {name: old.read(name) for name in old.namelist()}
        for name in held | changes:
            if change := changes.get(name, bytes):
                new.writestr(name, change(held.get(name, b"")))
    return target


def record(**changes):
    return lambda content: json.dumps(json.loads(content) | changes)


def table(**columns):
    return lambda content: pd.read_parquet(io.BytesIO(content)).assign(**columns).to_parquet()


def matrix(change):
    def changed(content):
        np.save(file := io.BytesIO(), change(np.load(io.BytesIO(content))))
        return file.getvalue()

    return changed


def many_zeros(_):
    return pd.DataFrame({"a": np.zeros(10**7, np.int8)}).to_parquet()


def refused(path, cause):
    with pytest.raises(InputError, match=cause):
        Study.import_data(path, "guest")
    assert not [entry for entry in studies_folder().rglob("*") if entry.suffix != ".lock"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"../outside.json": bytes}, "which no pack does"),
        ({"runs/1/../../../outside": bytes}, "which no pack does"),
        ({"pack/opened.json": lambda _: '{"ready_made": true}'}, "which no pack does"),
        ({"pack/lesson/merges.1.json": bytes}, "which no pack does"),
        ({"photos/scene_0000.jpg": bytes}, "which no pack does"),
        ({IMAGES: table(path="/somewhere/else.jpg")}, "lies outside"),
        ({IMAGES: table(path="photos/../../other/photos/a.jpg")}, "lies outside"),
        ({IMAGES: table(path="photos/..")}, "lies outside"),
        ({IMAGES: table(path="C:\\photos\\a.jpg")}, "lies outside"),
        ({IMAGES: table(path=None)}, "has gaps"),
        ({IMAGES: table(digest="../../../a")}, "no digest"),
        ({IMAGES: table(digest="")}, "no digest"),
        ({IMAGES: table(fold=9)}, "in no fold"),
        ({"study.json": record(settings={"backbone": "hf-hub:some/model"})}, "not the name"),
        ({RUN: record(settings={"backbone": "local-dir:folder"})}, "not the name"),
        ({"pack/pack.json": record(settings={"backbone": "../model"})}, "not the name"),
        ({RUN: record(tasks={"../..": {}})}, "unknown task"),
        ({RUN: record(measured={"../..": []})}, "unknown task"),
        ({RUN: record(edits=[4])}, "cannot be opened"),
        ({"runs/1/triplet/margins.parquet": table(run="../..")}, "no number"),
        ({"pack/pack.json": record(run="../1")}, "run is missing"),
        ({"pack/rankings/boxes.parquet": table(image=10**6)}, "rankings do not fit"),
        ({FEATURES: matrix(lambda rows: rows.astype(object))}, "cannot be opened"),
        ({FEATURES: matrix(lambda rows: rows[1:])}, "do not fit their ids"),
        ({FEATURES: matrix(lambda rows: rows * np.nan)}, "no number"),
        ({"pack/pack.json": record(pack_version=2), "new/kind": bytes}, "later release"),
        ({"study.json": record(format_version=99)}, "later release"),
        ({"edits/1.json": lambda _: "[]"}, "added or taken out"),
    ],
)
def test_a_bad_pack_is_refused_and_leaves_nothing(pack_file, elsewhere, changes, cause):
    refused(altered(pack_file, elsewhere / "bad.zip", changes), cause)


@pytest.mark.parametrize("damage", [None, lambda content: content[: len(content) // 2]])
def test_any_member_that_is_lost_or_cut_short_is_noticed(pack_file, elsewhere, damage):
    with zipfile.ZipFile(pack_file) as archive:
        names = sorted(archive.namelist())
    previews = [name for name in names if "previews" in name]
    others = [name for name in names if name not in previews and "_attribute/" not in name]
    for name in {*others, previews[0]} - {"pack/pack.json"}:
        refused(altered(pack_file, elsewhere / "bad.zip", {name: damage}), "cannot be opened")


def test_a_flipped_byte_or_half_a_file_is_noticed(pack_file, elsewhere):
    content = bytearray(pack_file.read_bytes())
    (path := elsewhere / "bad.zip").write_bytes(content[: len(content) // 2])
    refused(path, "copy it")
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)
    refused(path, "cannot be opened")


def test_a_link_is_refused(pack_file, elsewhere):
    path = altered(pack_file, elsewhere / "bad.zip", {IMAGES: None})
    with zipfile.ZipFile(path, "a") as archive:
        link = zipfile.ZipInfo(IMAGES)
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        archive.writestr(link, "../../other/dataset/images.parquet")
    refused(path, "link")


def test_tables_that_unpack_to_too_much_are_refused(pack_file, elsewhere, monkeypatch):
    monkeypatch.setattr("composite_core.study.packs.checking.MAX_GROWTH", 1)
    monkeypatch.setattr("composite_core.study.packs.checking.FREE_BYTES", 2 * 10**7)
    changes = {IMAGES: many_zeros}
    refused(altered(pack_file, elsewhere / "bad.zip", changes), "tables unpack to over")


def test_false_features_reach_no_other_study(small_demo, pack_file, elsewhere):
    """Both packs claim the same photos, labels and settings."""
    source_aps = small_demo.results("region_attribute").margins["validation_ap"]
    false = altered(pack_file, elsewhere / "false.zip", {FEATURES: matrix(lambda m: m[::-1])})
    aps, written = {}, {}
    for name, path in (("false", false), ("true", pack_file)):
        study = Study.import_data(path, name)
        aps[name] = study.errors(task="region_attribute").breakdown().prices["ap"].dropna()
        written[name] = set(cache_folder().glob("detectors/*"))
    assert aps["false"].mean() < 0.3 < aps["true"].mean()
    assert (aps["true"] - source_aps[aps["true"].index]).abs().mean() < 0.005
    assert len(written["true"]) == 2 * len(written["false"])


def test_a_packed_study_shares_no_key_with_its_source(small_demo, pack_file, travel):
    def keys(workspace):
        photos = {photo.digest for photo in workspace.photos}
        return {workspace.dataset.digest, workspace.proposer.key, *photos}

    own = keys(small_demo.workspace())
    with travel():
        guest = Study.import_data(pack_file, "guest")
        assert guest.dataset.digest == small_demo.dataset.digest
        assert own.isdisjoint(keys(guest.workspace()))
