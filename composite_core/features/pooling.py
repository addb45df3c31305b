"""A region's feature vector from its photo's token map."""

import numpy as np
from numba import njit

from composite_core.arrays import Floats

RING = 0.25
"""The ring's thickness, as a share of the box's side."""


def pool_regions(tokens: Floats, boxes: Floats) -> Floats:
    """The area-weighted mean token under each box, joined with the mean of a ring around it.

    tokens (rows, columns, channels) and boxes (n, 4), as fractions of the photo, give unit vectors
    (n, 2 * channels). The ring tells a tight box from a loose one. An integral image makes the
    cost of a box independent of its size.
    """
    rows, columns, _ = tokens.shape
    scaled = np.clip(boxes, 0, 1).astype(np.float64) * (columns, rows, columns, rows)
    return np.asarray(_pool(_integral(tokens.astype(np.float32)), scaled))


@njit(cache=True, nogil=True, fastmath=True)
def _integral(tokens: Floats) -> Floats:
    rows, columns, channels = tokens.shape
    # Double precision: a tiny box is the difference of four large sums.
    sums = np.zeros((rows + 1, columns + 1, channels))
    for y in range(rows):
        for x in range(columns):
            for c in range(channels):
                sums[y + 1, x + 1, c] = (
                    tokens[y, x, c] + sums[y, x + 1, c] + sums[y + 1, x, c] - sums[y, x, c]
                )
    return sums


@njit(cache=True, nogil=True, fastmath=True)
def _box_sum(sums: Floats, x1: float, y1: float, x2: float, y2: float, out: Floats) -> None:
    out[:] = 0
    for x, y, sign in ((x2, y2, 1.0), (x1, y2, -1.0), (x2, y1, -1.0), (x1, y1, 1.0)):
        column, row = min(int(x), sums.shape[1] - 2), min(int(y), sums.shape[0] - 2)
        right, down = x - column, y - row
        for c in range(len(out)):
            top = sums[row, column, c] * (1 - right) + sums[row, column + 1, c] * right
            bottom = sums[row + 1, column, c] * (1 - right) + sums[row + 1, column + 1, c] * right
            out[c] += sign * (top * (1 - down) + bottom * down)


@njit(cache=True, nogil=True, fastmath=True)
def _pool(sums: Floats, boxes: Floats) -> Floats:
    rows, columns, channels = sums.shape[0] - 1, sums.shape[1] - 1, sums.shape[2]
    pooled = np.empty((len(boxes), 2 * channels), np.float32)
    inside, ring = np.empty(channels), np.empty(channels)
    for n in range(len(boxes)):
        x1, y1, x2, y2 = boxes[n]
        across, down = RING * (x2 - x1), RING * (y2 - y1)
        left, top = max(x1 - across, 0.0), max(y1 - down, 0.0)
        right, bottom = min(x2 + across, float(columns)), min(y2 + down, float(rows))
        _box_sum(sums, x1, y1, x2, y2, inside)
        _box_sum(sums, left, top, right, bottom, ring)
        area = max((x2 - x1) * (y2 - y1), 1e-9)
        ring_area = (right - left) * (bottom - top) - area
        inside_scale = 1 / area
        ring_scale = 1 / ring_area if ring_area > 1e-4 * area else 0.0
        length = 1e-12
        for c in range(channels):
            ring[c] = (ring[c] - inside[c]) * ring_scale
            inside[c] *= inside_scale
            length += inside[c] ** 2 + ring[c] ** 2
        scale = 1 / np.sqrt(length)
        for c in range(channels):
            pooled[n, c], pooled[n, channels + c] = inside[c] * scale, ring[c] * scale
    return pooled
