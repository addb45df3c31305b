"""How many detections are computed per image.

An image has at most MAX_DETECTIONS, as in COCO. To save time, those beyond a small minimum are
skipped if they score below a floor, which never exceeds MAX_FLOOR: a confident detection is
kept however many there are.
"""

import numpy as np

from composite_core.arrays import Floats, Mask

MAX_DETECTIONS = 100
MAX_FLOOR = float(np.log(1e-3))
_TOP_BOX_COUNT = 20_000
_TOP_IMAGE_COUNT = 400
_FLOOR_IMAGE_RANK = 25


def compute_box_floor(scores: Floats) -> float:
    """Return a floor that the top 20,000 `scores`, or the top tenth if that is more, reach."""
    skipped_count = len(scores) - max(_TOP_BOX_COUNT, len(scores) // 10)
    if skipped_count <= 0:
        return -np.inf
    return min(float(np.partition(scores, skipped_count)[skipped_count]), MAX_FLOOR)


def compute_pair_floor(best_scores: Floats) -> float:
    """Return a floor just above the 25th highest of the images' `best_scores`, if it exists.

    The floor is relative because a rare triplet's scores are all far below MAX_FLOOR. It is
    exclusive so that a constant score does not select every pair.
    """
    if len(best_scores) < _FLOOR_IMAGE_RANK:
        return -np.inf
    return min(float(np.nextafter(np.sort(best_scores)[-_FLOOR_IMAGE_RANK], np.inf)), MAX_FLOOR)


def mark_top_images(best_scores: Floats) -> Mask:
    """Mark the 400 images with the highest `best_scores`, or the top tenth if that is more."""
    is_top = np.zeros(len(best_scores), bool)
    is_top[np.argsort(-best_scores)[: max(_TOP_IMAGE_COUNT, len(best_scores) // 10)]] = True
    return is_top
