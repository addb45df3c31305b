import numpy as np
import pandas as pd

from composite_core.study.search.comparing import Comparison, Tally


def table(*rows):
    found = pd.DataFrame(rows, columns=["image", "probability", "outcome", "overlap"])
    return found.assign(rank=np.arange(len(rows)) + 1, in_head=found["probability"] > 0.15)


INDEPENDENT = table(
    ("both", 0.9, "right", 0.9),
    ("empty", 0.8, "wrong", 0.0),
    ("split", 0.7, "wrong", 0.1),
    ("both", 0.5, "wrong", 0.3),
    ("near", 0.2, "wrong", 0.4),
    ("split", 0.1, "right", 0.8),
)
JOINT = table(("split", 0.6, "right", 0.8), ("other", 0.5, "wrong", 0), ("both", 0.4, "right", 0.9))
TRUTH = {name: np.zeros((1, 1, 4)) for name in ("near", "missed", "split", "both")}
COMPARISON = Comparison({"independent": INDEPENDENT, "joint": JOINT}, "independent", TRUTH)


def test_each_order_puts_the_right_photo_first():
    assert COMPARISON.photos("best") == ["both", "near", "split", "missed"]
    assert COMPARISON.photos("worst") == ["missed", "split", "near", "both"]
    assert COMPARISON.photos("disagreement")[0] == "split"
    assert COMPARISON.photos("false_alarms") == ["empty", "other"]
    assert COMPARISON.photos("false_alarms", 0.6) == ["empty"]


def test_a_photo_shows_as_many_boxes_as_it_has_instances():
    assert list(COMPARISON.shown("independent", "both")["probability"]) == [0.9]
    assert COMPARISON.shown("joint", "both", threshold=0.5).empty


def test_a_tally_is_exact_only_within_the_head():
    assert COMPARISON.tally("independent", 0.5) == Tally(right=1, wrong=3, exact=True)
    assert COMPARISON.tally("independent", 0.05) == Tally(right=2, wrong=4, exact=False)


def test_a_phrase_in_no_photo_has_only_false_alarms():
    assert Comparison({"independent": INDEPENDENT}, "independent", {}).orders == ["false_alarms"]
