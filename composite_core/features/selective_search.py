"""Selective search (Uijlings et al. 2013): boxes from merging similar segments."""

import cv2
import numpy as np

from composite_core.arrays import Arrays
from composite_core.features.photos import Photo

LONG_SIDE = 500


def search(photo: Photo) -> Arrays:
    """Boxes in fractions of the photo, the largest first.

    OpenCV orders them by the C library's unseeded generator, which would differ from run to run.
    """
    picture = photo.open(LONG_SIDE)
    picture.thumbnail((LONG_SIDE, LONG_SIDE))
    segmentation = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
    segmentation.setBaseImage(np.ascontiguousarray(np.asarray(picture)[..., ::-1]))
    segmentation.switchToSelectiveSearchFast()
    boxes = np.unique(np.array(segmentation.process(), np.float32), axis=0)
    boxes = boxes[np.argsort(-boxes[:, 2] * boxes[:, 3], kind="stable")]
    boxes[:, 2:] += boxes[:, :2]
    return {"boxes": boxes / np.array(picture.size * 2, np.float32)}
