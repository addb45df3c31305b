"""Independent implementations that more than one test compares with."""

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def coco_ap(dataset, results):
    """pycocotools' AP at IoU 0.5, as the mean over categories."""
    truth = COCO()
    truth.dataset = {"info": {}} | dataset
    truth.createIndex()
    evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
    evaluation.params.iouThrs = np.array([0.5])
    evaluation.params.areaRng, evaluation.params.maxDets = [[0, 1e10]], [100]
    evaluation.evaluate()
    evaluation.accumulate()
    precision = evaluation.eval["precision"]
    return precision[precision > -1].mean()
