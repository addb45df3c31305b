import numpy as np

from composite_core.datasets.labels import NO, UNKNOWN, YES
from composite_core.detectors.examples import Examples
from composite_core.features.candidates import Candidates


def test_a_box_is_positive_negative_or_left_out_by_its_overlap():
    boxes = np.float32([[0, 0, 10, height] for height in (10, 6.5, 5, 3, 10)])
    image, zeros = np.array([0, 0, 0, 0, 1]), np.zeros(5)
    examples = Examples.by_overlap(
        Candidates(image, zeros, boxes, zeros, boxes), image[:1], boxes[:1]
    )
    assert examples.labels(np.int8([YES])).tolist() == [YES, YES, UNKNOWN, NO, NO]
    assert examples.labels(np.int8([UNKNOWN])).tolist() == [UNKNOWN] * 3 + [NO] * 2
    assert examples.labels(np.int8([NO]), scope=np.int8([YES])).tolist() == [NO] * 2 + [UNKNOWN] * 3
