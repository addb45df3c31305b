import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from composite_core.composites import STRATEGIES, Composite
from composite_core.detectors.spatial import Mixture


def test_the_density_equals_scipys():
    random = np.random.default_rng(0)
    pairs = random.normal(size=(300, 4)) @ random.normal(size=(4, 4)) + random.integers(
        3, size=(300, 1)
    )
    mixture = Mixture.fit(pairs)
    parts = [
        weight + multivariate_normal(mean, np.linalg.inv(root @ root.T)).logpdf(pairs)
        for weight, mean, root in zip(*vars(mixture).values(), strict=True)
    ]
    np.testing.assert_allclose(mixture.log_density(pairs), logsumexp(parts, axis=0), atol=1e-2)


@pytest.mark.parametrize("count", [0, 1, 2, 4, 100])
def test_few_or_identical_pairs_give_a_density_that_peaks_at_them(count):
    mixture = Mixture.fit(np.zeros((count, 4)))
    near, far = mixture.log_density(np.array([[0.0] * 4, [1e6] * 4]))
    assert np.isfinite(far)
    assert near > far


def test_a_rider_belongs_above_the_horse(untrained_demo):
    rider, below, above = np.float32([[50, 50, 90, 140], [10, 85, 140, 190], [10, -90, 140, 15]])
    scores = untrained_demo.workspace().spatial.log_probability(
        STRATEGIES["independent"].factors(Composite("person", (), "riding", "horse")),
        rider,
        np.stack([below, above]),
    )
    assert scores[0] > scores[1] + 2


def test_one_component_equals_scikit_learns():
    random = np.random.default_rng(0)
    pairs = random.normal(size=(20, 4)) @ random.normal(size=(4, 4))
    theirs = GaussianMixture(reg_covar=0.005 + 0.5 / 20).fit(pairs)
    np.testing.assert_allclose(
        Mixture.fit(pairs).log_density(pairs), theirs.score_samples(pairs), atol=1e-4
    )
