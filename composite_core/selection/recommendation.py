"""The recommended strategy: the best one overall, left only where the evidence is there."""

from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Floats, Ints, Mask
from composite_core.evaluation import resampling
from composite_core.selection.pooling import MIN_POOL, noise, pool

EVIDENCE = 1.5
"""Standard deviations by which a strategy must be believed to beat the one it replaces."""


@dataclass(frozen=True)
class Recommendation:
    """Strategies are positions, and 0 is independent. `gain` is what `choice` should add to it."""

    overall: int
    choice: Ints
    gain: Floats


def recommend(scores: Floats, images: Ints, predicted: Floats, validated: Mask) -> Recommendation:
    """`scores` is (composites, strategies, COLUMNS), from validation: independent, joint, others.

    `predicted` (composites, strategies) holds margins over independent. Composites that are not
    validated take the best strategy overall.
    """
    count, strategies = scores.shape[:2]
    choice, gain = np.zeros(count, int), np.zeros(count)
    if not validated.any():
        return Recommendation(0, choice, gain)
    scores, seen, expected = scores[validated], images[validated], predicted[validated]

    def beliefs(base: int) -> tuple[Floats, Floats]:
        mean, z = np.zeros((2, len(scores), strategies))
        for other in set(range(strategies)) - {base}:
            margins = scores[:, other] - scores[:, base]
            errors = noise(resampling.standard_error(margins), seen.astype(float))
            prior = expected[:, other] - expected[:, base]
            belief = pool(margins[:, resampling.WHOLE], errors, prior)
            mean[:, other], z[:, other] = belief.mean, belief.z
        return mean, z

    overall = _best_overall(scores.mean(axis=0)) if len(scores) >= MIN_POOL else 0
    mean, z = beliefs(overall)
    best = np.where(z >= EVIDENCE, mean, 0)
    choice[:] = overall
    choice[validated] = np.where(best.max(axis=1) > 0, best.argmax(axis=1), overall)
    gain[:] = predicted[np.arange(count), choice]
    gain[validated] = beliefs(0)[0][np.arange(len(scores)), choice[validated]]
    return Recommendation(overall, choice, gain)


def _best_overall(means: Floats) -> int:
    """The best of (strategies, COLUMNS), if it clearly beats the better of the first two."""
    plain = int(means[:2, resampling.WHOLE].argmax())
    best = int(means[:, resampling.WHOLE].argmax())
    lead = means[best] - means[plain]
    return best if lead[resampling.WHOLE] > EVIDENCE * resampling.standard_error(lead) else plain
