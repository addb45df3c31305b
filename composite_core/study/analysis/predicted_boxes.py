"""Mapping another model's boxes to the pixels of the upright images, as the labels' boxes were."""

import numpy as np
import pandas as pd

from composite_core.arrays import Floats
from composite_core.datasets.checks.geometry import is_drawn_on_stored_pixels, transform_boxes
from composite_core.datasets.formats.table_boxes import LARGEST_FRACTION
from composite_core.datasets.tables import BOX_COLUMNS, Dataset
from composite_core.errors import InputError
from composite_core.study.pipeline.measuring import TARGET_COLUMNS

FRAME_DEFAULTS = {"width": np.nan, "height": np.nan, "is_upright": False}
"""Columns in which a predictions file may state its own coordinate frame for a row's image."""
_SIZE_COLUMNS = ["width", "height"]
_LABEL_SIZE_COLUMNS = ["label_width", "label_height"]
_MAX_OVERHANG = 0.1
_MAX_OUTLYING_SHARE = 0.1


def transform_predicted_boxes(
    rows: pd.DataFrame, dataset: Dataset
) -> tuple[pd.DataFrame, list[str]]:
    """Return `rows` with their boxes in upright pixels, and notices of the transformation.

    Boxes are fractions of the image or pixels in the labels' frame, unless the columns of
    `FRAME_DEFAULTS` state another. The new column `covers` is NaN where a box misses its image.
    """
    box_columns = [name for name in BOX_COLUMNS + TARGET_COLUMNS if name in rows]
    result = rows.drop(columns=list(FRAME_DEFAULTS)).assign(covers=1.0)
    rows = rows[rows["image"].notna()]
    if not box_columns or rows.empty:
        return result, []
    images = _resolve_frames(rows, dataset)
    boxes = rows[box_columns].to_numpy(float).reshape(len(rows), -1, 4)
    is_fractional = bool(boxes.max() <= LARGEST_FRACTION)
    size = images[_SIZE_COLUMNS].to_numpy(float)[:, None]
    upright = np.stack(
        [transform_boxes(slot, images, is_fractional) for slot in boxes.swapaxes(0, 1)], axis=1
    )
    untransformed = boxes * np.tile(size, 2) if is_fractional else boxes
    is_moved = ~np.isclose(upright, untransformed).all(axis=(1, 2))
    _check_frame(rows[is_moved], upright[is_moved], size[is_moved])
    is_empty = (np.minimum(upright[..., 2:], size) <= upright[..., :2].clip(0)).any(axis=(1, 2))
    result.loc[rows.index, box_columns] = upright.reshape(len(rows), -1)
    result.loc[rows.index[is_empty], "covers"] = np.nan
    if not is_moved.any():
        return result, []
    image_count = rows["image"][is_moved].nunique()
    return result, [f"Boxes in {image_count:,} photos were scaled or rotated to fit the photos."]


def _resolve_frames(rows: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """Return each row's image, with the provenance columns set to the frame of the row's boxes."""
    images = dataset.images.set_index("id").loc[rows["image"]].set_axis(rows.index)
    is_stated = (rows[_SIZE_COLUMNS] > 0).all(axis=1)
    sizes = rows[_SIZE_COLUMNS].assign(
        photo_width=images["width"],
        photo_height=images["height"],
        orientation=images["exif_orientation"],
    )
    is_upright = (rows["is_upright"] | ~images["labelled_before_rotation"]).to_numpy(bool)
    images["labelled_before_rotation"] = is_drawn_on_stored_pixels(sizes, is_upright)
    images.loc[is_stated, _LABEL_SIZE_COLUMNS] = rows.loc[is_stated, _SIZE_COLUMNS].to_numpy()
    return images


def _check_frame(rows: pd.DataFrame, boxes: Floats, size: Floats) -> None:
    """Raise InputError if many transformed `boxes` lie far outside their images."""
    margin = size * _MAX_OVERHANG
    is_outlying = ((boxes[..., 2:] > size + margin) | (boxes[..., :2] < -margin)).any(axis=(1, 2))
    if is_outlying.sum() > max(2, _MAX_OUTLYING_SHARE * len(rows)):
        first = rows[is_outlying].iloc[0]
        raise InputError(
            f'{first["row"]}: the box lies outside "{first["place"]}" once it is scaled and '
            f"rotated as the labels were ({is_outlying.sum():,} like this in all). State the "
            "size that the boxes refer to: as the columns image_width and image_height, or as "
            "width and height in the COCO file that names the categories."
        )
