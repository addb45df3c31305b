import numpy as np
import pytest

from composite_core.evaluation import resampling
from composite_core.selection import verdicts
from composite_core.selection.recommendation import recommend


def observe(truth, random, spread=0.3, images=60):
    """Resampled margins, where each image's own margin scatters about the truth."""
    weights = resampling.image_weights(np.arange(images), np.arange(images) % 3, seed=0)
    return (
        (truth[..., None] + random.normal(0, spread, (*truth.shape, images)))
        @ weights
        / weights.sum(0)
    )


def signs(margins, images=60):
    counts = np.full(len(margins), images)
    decided = verdicts.decide(margins, counts, counts, np.zeros(len(margins)))
    return np.array([{"joint": 1, "independent": -1}.get(name, 0) for name in decided.verdict])


@pytest.mark.parametrize("composites", [1, 8, 40, 3000])
def test_pure_noise_names_almost_nothing(composites):
    random = np.random.default_rng(0)
    repeats = max(2, 600 // composites)
    named = [signs(observe(np.zeros(composites), random)) != 0 for _ in range(repeats)]
    assert np.mean(named) <= (0.06 if composites == 1 else 0.02)


def test_four_in_five_verdicts_hold_on_new_images():
    random = np.random.default_rng(0)
    truth = random.normal(-0.02, 0.07, 12_000)
    named = np.concatenate([signs(observe(study, random)) for study in np.split(truth, 6)])
    later = observe(truth, random, images=20)[:, resampling.WHOLE]
    assert (named != 0).mean() > 0.3
    for side in (1, -1):
        assert 0.78 < (np.sign(later[named == side]) == side).mean() < 0.92


def test_a_handful_of_images_names_nothing_however_large_the_margin():
    margins = observe(np.full(50, 0.8), np.random.default_rng(0))
    assert not signs(margins, verdicts.MIN_IMAGES - 1).any()
    assert signs(margins, verdicts.MIN_IMAGES).all()


def test_the_best_strategy_overall_is_left_only_on_evidence():
    truth = np.tile([0.5, 0.45, 0.53], (300, 1))
    truth[:15, 1] = 0.9
    scores = observe(truth, np.random.default_rng(0), spread=0.2)
    advice = recommend(scores, np.full(300, 60), np.zeros((300, 3)), np.ones(300, bool))
    assert advice.overall == 2
    assert (advice.choice[:15] == 1).all()
    assert (advice.choice[15:] == 2).mean() > 0.97
