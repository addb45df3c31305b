import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_curve

from composite_core import Study
from composite_core.composites import Composite
from composite_core.study.views.curves import calibration, curves


@pytest.mark.parametrize("task", ["object_attribute", "region_attribute", "triplet"])
def test_the_curve_from_kept_detections_is_that_of_all(small_demo: Study, task):
    results = small_demo.results(task)
    key = results.composites["test_instances"].idxmax()
    curve = curves(results, key, ["joint"], "test")[0]["joint"]
    rows = small_demo.find(Composite.from_key(key), "joint", task=task, everything=True)
    rows = rows[rows["outcome"] != "unknown"]
    right = (rows["outcome"] == "right").to_numpy()
    precision, recall, _ = precision_recall_curve(right, -np.arange(len(rows)))
    found = right.sum() / results.composites.loc[key, "test_instances"]
    assert len(curve) > 1
    np.testing.assert_allclose(curve["precision"], precision[-2::-1][right])
    np.testing.assert_allclose(curve["recall"], recall[-2::-1][right] * found)


def test_calibration_reads_only_the_known_head():
    probability = np.linspace(1, 0, 60_000)
    right = np.random.default_rng(0).random(60_000) < probability
    head = pd.DataFrame(
        {"probability": probability, "outcome": np.where(right, "right", "wrong"), "in_head": True}
    )
    others = [head.assign(outcome="right", in_head=False), head.assign(outcome="unknown")]
    table = calibration(pd.concat([head, *others]))
    np.testing.assert_allclose(table["right"], table["probability"], atol=0.04)
    for row in table.to_dict("records"):
        test = binomtest(round(row["right"] * row["count"]), row["count"])
        expected = test.proportion_ci(method="wilson")
        assert (row["low"], row["high"]) == pytest.approx(tuple(expected), abs=1e-4)
    assert calibration(head[:0]).empty
