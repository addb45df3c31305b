import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from composite_core.evaluation import resampling
from composite_core.evaluation.precision import average_precision, precision_of_head


def ranking(random, rows=80, levels=1000):
    right = random.random(rows) < 0.3
    right[0] = True
    scores = np.round(levels * (random.random(rows) + 0.3 * right))
    order = np.argsort(-scores, kind="stable")
    return scores[order], right[order]


@given(st.integers(0, 10_000), st.sampled_from([0, 3, 1000]))
def test_weighted_ap_with_ties_equals_scikit_learns(seed, levels):
    random = np.random.default_rng(seed)
    scores, right = ranking(random, levels=levels)
    image, weights = random.integers(20, size=len(scores)), random.exponential(size=(20, 3))
    ours = average_precision(scores, right, image, weights, weights[image[right]].sum(0), False)
    theirs = [average_precision_score(right, scores, sample_weight=w[image]) for w in weights.T]
    np.testing.assert_allclose(ours, theirs)


def test_the_bootstrap_error_is_close_to_the_true_sampling_error():
    random = np.random.default_rng(0)
    image = np.arange(300)
    weights = resampling.image_weights(image, image % 3, seed=0)
    samples = [ranking(random, rows=300) for _ in range(150)]
    scores = np.array(
        [average_precision(s, r, image, weights, weights[r].sum(0), False) for s, r in samples]
    )
    truth = scores[:, resampling.WHOLE].std()
    assert resampling.standard_error(scores).mean() == pytest.approx(truth, rel=0.2)


def test_images_of_a_group_share_their_weights():
    weights = resampling.image_weights(np.array([0, 1, 0]), np.zeros(3, int), seed=0)
    assert (weights[0] == weights[2]).all()
    assert (weights[0] != weights[1])[resampling.BOOTSTRAP].all()


def test_the_head_of_a_ranking_ignores_what_comes_later():
    right = np.zeros(200, bool)
    right[[0, 3, 150]] = True
    assert precision_of_head(right, 3) == pytest.approx((1 + 2 / 4) / 3)
