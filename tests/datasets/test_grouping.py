import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageOps

from composite_core.datasets.importing import ImportOptions, read_dataset
from composite_core.errors import InputError

pytestmark = pytest.mark.slow


def draw_texture(seed, size=(160, 120)):
    pixels = np.random.default_rng(seed).integers(256, size=(12, 16, 3), dtype=np.uint8)
    return Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC)


def import_photos(directory, photos, **columns):
    names = [f"{index}.jpg" for index in range(len(photos))]
    for name, photo in zip(names, photos, strict=True):
        photo.save(directory / name)
    labels = pd.DataFrame({"image": names, "object": "cup", **columns})
    return read_dataset(labels, ImportOptions(images=directory)).dataset.images


def import_names(names, group_column=None, **columns):
    """Import images with unrelated feature vectors, so that only their names can group them."""
    labels = pd.DataFrame({"image": names, "object": "cup", **columns})
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(len(names), 32)), names)
    options = ImportOptions(features=features.rename_axis("id"), group_column=group_column)
    return read_dataset(labels, options).dataset.images


def count_changes(values):
    return int((values != values.shift()).iloc[1:].sum())


@pytest.mark.parametrize(
    "transform",
    [
        ImageOps.mirror,
        lambda photo: photo.reduce(2),
        lambda photo: photo.rotate(90, expand=True),
        lambda photo: ImageOps.mirror(photo).crop((4, 3, 156, 117)),
    ],
    ids=["mirrored", "resized", "rotated", "mirrored and cropped"],
)
def test_copies_of_photos_are_grouped_without_a_model(tmp_path, transform):
    originals = [draw_texture(seed) for seed in range(24)]
    split = ["train"] * 18 + ["test"] * 6 + ["train"] * 12 + ["test"] * 12
    images = import_photos(tmp_path, [*originals, *map(transform, originals)], split=split)
    assert images["group"].tolist() == images["id"][:24].tolist() * 2
    assert images["split"].tolist() == split[:24] * 2


def test_equal_shapes_on_a_plain_background_are_not_copies(tmp_path):
    photos = [Image.new("RGB", (160, 120), "white") for _ in range(16)]
    for index, photo in enumerate(photos):
        colour = ["red", "blue"][index % 2]
        ImageDraw.Draw(photo).rectangle((20 + index, 30, 70 + 2 * index, 80), colour)
    assert import_photos(tmp_path, photos)["group"].is_unique


def test_a_chain_of_similar_photos_is_cut_into_groups(tmp_path):
    panorama = draw_texture(0, (320, 240))
    photos = [panorama.crop((offset, 0, offset + 240, 240)) for offset in range(80)]
    images = import_photos(tmp_path, photos)
    assert images["fold"].nunique() == 4
    assert images["group"].value_counts().max() == 5


def test_roboflow_copies_share_a_fold_and_leave_the_test_split():
    names = [f"photo{index % 30}_jpg.rf.{index:032x}.jpg" for index in range(65)]
    split = ["train" if index % 30 < 24 and index < 60 else "test" for index in range(65)]
    images = import_names(names, split=split)
    assert images["fold"].groupby(np.arange(65) % 30).nunique().tolist() == [1] * 30
    assert (images["split"] == "test").sum() == 12


@pytest.mark.parametrize(
    "pattern", ["frame_{:06}.png", "a/frames/{}.jpg", "clip_mp4-{0}_jpg.rf.{0:032x}.jpg"]
)
def test_frames_are_split_in_contiguous_blocks(pattern):
    frames = np.random.default_rng(0).permutation(160)
    images = import_names([pattern.format(frame) for frame in frames]).iloc[frames.argsort()]
    assert count_changes(images["group"]) == 7
    assert images["fold"].value_counts().tolist() == [40] * 4


@pytest.mark.parametrize("pattern", ["{:06}.jpg", "IMG_{}.jpg", "wireframe_{}.png"])
def test_other_numbered_names_are_not_frames(pattern):
    assert import_names([pattern.format(index) for index in range(80)])["group"].is_unique


def test_a_contiguous_given_split_of_a_video_is_kept():
    split = ["train"] * 133 + ["test"] * 27
    images = import_names([f"frame_{index}.png" for index in range(160)], split=split)
    assert images["split"].tolist() == split
    assert count_changes(images["fold"]) <= 8


def test_an_interleaved_given_split_of_a_video_is_replaced():
    split = ["train", "train", "train", "test"] * 40
    images = import_names([f"frame_{index}.png" for index in range(160)], split=split)
    assert count_changes(images["split"]) <= 4
    assert (images["split"] == "test").sum() == 40


def test_given_groups_take_precedence_over_frame_names():
    videos = [str(index % 10) for index in range(80)]
    images = import_names([f"frame_{index}.png" for index in range(80)], "video", video=videos)
    assert images["group"].tolist() == videos


@pytest.mark.parametrize("name", ["frame_{}.png", "{}.png"])
def test_tracks_stay_whole_except_one_that_spans_the_video(tmp_path, name):
    tracks = np.arange(140) // 14
    annotations = [
        {"image_id": frame, "category_id": 1, "bbox": box, "attributes": {"track_id": int(track)}}
        for frame in range(140)
        for track, box in ((tracks[frame], [1, 1, 5, 5]), (99, [9, 9, 5, 5]))
    ]
    frames = [{"id": n, "file_name": name.format(n), "width": 20, "height": 20} for n in range(140)]
    content = {"images": frames, "annotations": annotations, "categories": [{"id": 1, "name": "a"}]}
    (tmp_path / "labels.json").write_text(json.dumps(content))
    images = read_dataset(tmp_path, dry_run=True).dataset.images
    assert images["fold"].groupby(tracks).nunique().tolist() == [1] * 10
    assert images["fold"].nunique() == 4


@pytest.mark.parametrize("group_count", [1, 2, 3])
def test_fewer_than_four_given_groups_are_refused(group_count):
    sites = np.arange(60) % group_count
    with pytest.raises(InputError, match=f"These have {group_count} and 0"):
        import_names([f"{index}.jpg" for index in range(60)], "site", site=sites)


@pytest.mark.parametrize("sizes", [[20, 20, 20, 20], [90, 4, 3, 3], [60, 30, 5, 2, 2, 1]])
def test_four_or_more_groups_fill_every_fold_and_the_largest_trains(sizes):
    sites = np.repeat(np.arange(len(sizes)), sizes)
    images = import_names([f"{index}.jpg" for index in range(len(sites))], "site", site=sites)
    assert images["fold"].nunique() == 4
    assert (images["split"] == "test").mean() <= 0.35
