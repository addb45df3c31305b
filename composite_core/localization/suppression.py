"""The best boxes of each image."""

import numpy as np
from numba import njit

from composite_core.arrays import Floats, Ints

SUPPRESSION_IOU = 0.4
NO_SUPPRESSION = 1.0
_GONE = np.iinfo(np.int64).min
_LOW_BITS = 2**31 - 1


@njit(cache=True, nogil=True)
def best_per_image(
    spans: Ints, corners: Floats, scores: Floats, count: int, overlap: float, floor: float
) -> Ints:
    """Greedy suppression within each (start, stop) span of rows: (spans, count), padded with -1.

    `corners` is (4, rows) and `scores` is float32. A box is dropped if its IoU with a better one is
    above `overlap`. Past an image's first box, those that score below `floor` are dropped too.
    """
    best = np.full((len(spans), count), -1)
    bits = scores.view(np.int32)
    room = np.empty((spans[:, 1] - spans[:, 0]).max() if len(spans) else 0, np.int64)
    for image, (start, stop) in enumerate(spans):
        keys = room[: stop - start]
        top = _fill_keys(keys, bits[start:stop])
        for place in range(count):
            chosen = _LOW_BITS - (top & _LOW_BITS)
            if top == _GONE or (place and scores[start + chosen] < floor):
                break
            best[image, place], keys[chosen] = start + chosen, _GONE
            if place + 1 < count:
                top = _suppress(keys, corners, start, chosen, overlap)
    return best


@njit(cache=True, nogil=True)
def _fill_keys(keys: Ints, bits: Ints) -> int:
    """Integers that order as the scores do and end in their place, and the largest of them.

    The compiler turns a maximum of integers into vector instructions, but not an argmax of floats.
    """
    top = _GONE
    for n in range(len(keys)):
        keys[n] = (bits[n] ^ ((bits[n] >> 31) & _LOW_BITS)) << 32 | (_LOW_BITS - n)
        top = max(top, keys[n])
    return top


@njit(cache=True, nogil=True, fastmath=True)
def _suppress(keys: Ints, corners: Floats, start: int, chosen: int, overlap: float) -> int:
    """Drop the boxes that overlap the chosen one, and return the largest key that is left."""
    x1, y1, x2, y2 = corners[0, start:], corners[1, start:], corners[2, start:], corners[3, start:]
    left, above, right, below = x1[chosen], y1[chosen], x2[chosen], y2[chosen]
    area, zero, top = (right - left) * (below - above), np.float32(0), _GONE
    for n in range(len(keys)):
        across = max(min(right, x2[n]) - max(left, x1[n]), zero)
        shared = across * max(min(below, y2[n]) - max(above, y1[n]), zero)
        both = area + (x2[n] - x1[n]) * (y2[n] - y1[n]) - shared
        keys[n] = _GONE if (overlap < 1) & (shared > np.float32(overlap) * both) else keys[n]
        top = max(top, keys[n])
    return top
