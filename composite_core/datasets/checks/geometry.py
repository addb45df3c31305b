"""Bringing boxes into the pixels of the upright photo."""

import numpy as np
import pandas as pd

from composite_core.arrays import Floats, Ints, Mask
from composite_core.datasets.draft import Draft, Notice
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.errors import InputError

_STATED = ["width", "height"]
_ACTUAL = ["photo_width", "photo_height"]
_LABEL_SIZE = ["label_width", "label_height"]
_FAR_OUTSIDE = 0.1
"""A box that ends this share of its photo beyond the edge suggests a resized photo."""


def fit_boxes(draft: Draft, upright: bool) -> None:
    """Scale, turn and clip the boxes, and make each image's size that of its upright photo.

    `upright` is the format's convention: whether boxes were drawn after the EXIF rotation.
    """
    listed = draft.regions["image"].isin(draft.images.index)
    draft.skip_regions(~listed, "Its image is not listed.")
    draft.images = draft.images.assign(stored=is_drawn_on_stored_pixels(draft.images, upright))
    _compare_sizes(draft)
    images = draft.images.loc[draft.regions["image"]]
    boxes = draft.regions[BOX_COLUMNS].to_numpy(float).clip(-1e9, 1e9)
    if not draft.fractions:
        _refuse_outlying_boxes(draft, boxes, images)
    _record_label_coordinates(draft)
    images = draft.images.loc[draft.regions["image"]]
    size = images[_ACTUAL].to_numpy(float)
    boxes = transform_boxes(boxes, images, draft.fractions)
    whole = np.isnan(boxes).all(axis=1)
    boxes[whole] = np.hstack([np.zeros_like(size), size])[whole]
    _clip(draft, boxes, size)


def transform_boxes(boxes_xyxy: Floats, images: pd.DataFrame, fractions: bool = False) -> Floats:
    """Map (n, 4) boxes from the label file's coordinates to pixels of the upright image.

    `images` has one row of `Dataset.images` per box, with the columns of `provenance`. Boxes are
    scaled from `label_width` x `label_height`, or from 1 x 1 if they are `fractions`, and then
    rotated where `labelled_before_rotation` is set. The result is not clipped.
    """
    orientation = np.where(images["labelled_before_rotation"], images["exif_orientation"], 1)
    size = images[_STATED].to_numpy(float)
    frame = np.where(orientation[:, None] >= 5, size[:, ::-1], size)
    label_size = np.ones_like(frame) if fractions else images[_LABEL_SIZE].to_numpy(float)
    scale = np.divide(frame, label_size, out=np.ones_like(frame), where=label_size > 0)
    return rotate_boxes_upright(boxes_xyxy * np.tile(scale, 2), frame, orientation)


def _record_label_coordinates(draft: Draft) -> None:
    """Set the provenance columns, and replace the stated size with that of the upright image."""
    images = draft.images
    images[_LABEL_SIZE] = 0.0 if draft.fractions else images[_STATED].fillna(0).to_numpy()
    images["exif_orientation"] = images["orientation"].astype(int)
    images["labelled_before_rotation"] = images["stored"]
    images[_STATED] = images[_ACTUAL]


def is_drawn_on_stored_pixels(images: pd.DataFrame, upright: bool | Mask) -> Mask:
    """A stated size decides for a photo on its side. Otherwise the format's convention does."""
    stated = np.sign(images["width"] - images["height"]).fillna(0)
    agreement = stated * np.sign(images["photo_width"] - images["photo_height"])
    decided = (images["orientation"] >= 5) & (agreement != 0)
    return np.where(decided, agreement < 0, np.logical_not(upright)) & (
        images["orientation"].to_numpy() > 1
    )


def get_label_frames(images: pd.DataFrame) -> Floats:
    """(n, 2): the size of each photo, as it lay when its boxes were drawn."""
    size = images[_ACTUAL].to_numpy(float)
    on_its_side = (images["stored"] & (images["orientation"] >= 5)).to_numpy(bool)
    return np.where(on_its_side[:, None], size[:, ::-1], size)


def _compare_sizes(draft: Draft) -> None:
    """A resized photo has its boxes scaled. One of another shape was cropped, and is skipped."""
    boxed = draft.images.index.isin(draft.regions["image"][draft.regions["x1"].notna()])
    images = draft.images[boxed]
    draft.changed += [
        Notice(file, "Its boxes were turned upright with the photo.")
        for file in images["file"][images["stored"]]
    ]
    stated, frame = images[_STATED].to_numpy(float), get_label_frames(images)
    why = {}
    for at in np.flatnonzero((stated > 0).all(axis=1) & (stated != frame).any(axis=1)):
        (width, height), (true_width, true_height) = stated[at].tolist(), frame[at].tolist()
        sizes = f"Labelled at {width:g} x {height:g}, but it is {true_width:g} x {true_height:g}."
        if abs(width * true_height / (height * true_width) - 1) < 0.015:
            draft.changed.append(Notice(images["file"].iloc[at], f"{sizes} Boxes were scaled."))
        else:
            why[images.index[at]] = f"{sizes} Was it cropped or turned after it was labelled?"
    draft.skip_images(pd.Series(why, dtype="str"))


def _refuse_outlying_boxes(draft: Draft, boxes: Floats, images: pd.DataFrame) -> None:
    """Raise InputError if so many `boxes` end far outside their `images` that all are suspect."""
    stated = images[_STATED].to_numpy(float)
    label_size = np.where(stated > 0, stated, get_label_frames(images))
    outlying = np.flatnonzero((boxes[:, 2:] > label_size * (1 + _FAR_OUTSIDE)).any(axis=1))
    # Corners that are read as x, y, width, height give extents that are valid corners.
    extents = boxes[:, 2:] - boxes[:, :2]
    is_corner = ((extents > boxes[:, :2]) & (extents <= label_size + 1)).all(axis=1)
    are_corners = is_corner.sum() > 0.95 * len(boxes)
    if len(outlying) <= max(2, len(boxes) * (0.2 if are_corners else 0.5)):
        return
    region, (width, height) = draft.regions.iloc[outlying[0]], label_size[outlying[0]]
    question = "Was the photo resized after it was labelled?"
    if are_corners:
        question = "Do the labels give x1, y1, x2, y2 where x, y, width, height is expected?"
    raise InputError(
        f"{region['where']}: the box ends at ({region['x2']:g}, {region['y2']:g}), but "
        f"{draft.images['file'][region['image']]} is {width:g} x {height:g}. {question} "
        f"{len(outlying) - 1:,} more boxes are like this."
    )


def rotate_boxes_upright(boxes: Floats, size: Floats, orientation: Ints) -> Floats:
    """Every EXIF orientation is some mirroring of the stored pixels, then perhaps a transpose."""
    for axis, mirrored in enumerate([(2, 3, 7, 8), (3, 4, 6, 7)]):
        rows = np.isin(orientation, mirrored)
        boxes[rows, axis::2] = size[rows, axis, None] - boxes[rows, axis::2][:, ::-1]
    boxes[orientation >= 5] = boxes[orientation >= 5][:, [1, 0, 3, 2]]
    return boxes


def _has_area(boxes: Floats) -> Mask:
    return (boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])


def _clip(draft: Draft, boxes: Floats, size: Floats) -> None:
    clipped = boxes.clip(0, np.tile(size, 2)).astype(np.float32)
    usable = _has_area(clipped)
    moved = np.abs(clipped - boxes).max(axis=1)
    noted = usable & (moved > 0.01)
    draft.changed += [
        Notice(where, f"The box went {pixels:.4g} px outside its photo, and was clipped.")
        for where, pixels in zip(draft.regions["where"][noted], moved[noted], strict=True)
    ]
    draft.regions[BOX_COLUMNS] = clipped.astype(float)
    empty = ~_has_area(boxes)
    draft.skip_regions(empty, "The box is empty: it must end right of and below its start.")
    draft.skip_regions(~usable[~empty], "The box is wholly outside its photo.")
