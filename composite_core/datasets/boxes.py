"""Geometry of `x1, y1, x2, y2` boxes. The last axis holds the four numbers; the rest broadcast."""

import numpy as np

from composite_core.arrays import Floats


def area(boxes: Floats) -> Floats:
    return np.asarray((boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1]))


def iou(boxes_a: Floats, boxes_b: Floats) -> Floats:
    """Intersection over union of corresponding boxes."""

    def side(axis: int) -> Floats:
        # One axis at a time: NumPy is slow over a last axis of two numbers.
        low = np.maximum(boxes_a[..., axis], boxes_b[..., axis])
        return np.maximum(np.minimum(boxes_a[..., axis + 2], boxes_b[..., axis + 2]) - low, 0)

    shared = side(0) * side(1)
    return np.asarray(shared / np.maximum(area(boxes_a) + area(boxes_b) - shared, 1e-12))


def pairwise_iou(boxes_a: Floats, boxes_b: Floats) -> Floats:
    """(n, 4) and (m, 4) give (n, m)."""
    return iou(boxes_a[:, None], boxes_b[None])


def union(boxes_a: Floats, boxes_b: Floats) -> Floats:
    """The smallest boxes around corresponding boxes."""
    low = np.minimum(boxes_a[..., :2], boxes_b[..., :2])
    return np.concatenate([low, np.maximum(boxes_a[..., 2:], boxes_b[..., 2:])], axis=-1)
