"""The three-way verdict on the sign of joint minus independent, from training images alone."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from composite_core.arrays import Floats, Ints, Mask
from composite_core.datasets.tables import FOLDS
from composite_core.evaluation import resampling
from composite_core.evaluation.intervals import compute_error_inflation
from composite_core.selection.pooling import MIN_POOL, Belief, noise, pool

JOINT, INDEPENDENT, UNDECIDED = "joint", "independent", "undecided"
VERDICT_LABELS = {
    JOINT: "Train its own detector",
    INDEPENDENT: "Its parts are enough",
    UNDECIDED: "Not enough evidence",
}

MIN_IMAGES = 8
"""A composite in fewer training images gets no verdict."""
SHOULD_HOLD = 0.8
TIE = 0.001
FALSE_ALARMS = 0.02
"""The chance that noise alone names any composite of a task beyond doubt."""
LEAST_BELIEF = 1.0
_MIN_TRIALS = 10


@dataclass(frozen=True)
class Verdicts:
    """`thresholds` gives the promise that each verdict asked for; None if none was enough."""

    verdict: list[str]
    belief: Belief
    thresholds: dict[str, float | None]


def decide(margins: Floats, images: Ints, group_counts: Floats, predicted: Floats) -> Verdicts:
    """`margins` is (composites, COLUMNS) of resampled validation margins.

    `group_counts` is the effective number of groups that hold each composite's `images`.

    A composite is named if its sign is beyond doubt, by Bonferroni's bound, or if its promise
    passes a threshold set by rehearsal: verdicts are drawn from all folds but one and checked on
    that one, and each direction takes the lowest threshold at which SHOULD_HOLD of them held.
    """
    bootstrap_errors = resampling.standard_error(margins) * compute_error_inflation(group_counts)
    errors = noise(bootstrap_errors, images.astype(float))
    whole = margins[:, resampling.WHOLE]
    belief = pool(whole, errors, predicted)
    promise = _promise(belief, whole, errors, images)
    rehearsed, outcomes = _rehearse(margins, errors, images, predicted)
    certain = np.abs(belief.z) >= NormalDist().inv_cdf(1 - FALSE_ALARMS / 2 / len(margins))
    verdict = np.full(len(margins), UNDECIDED, object)
    thresholds = {}
    for name, sign in ((JOINT, 1), (INDEPENDENT, -1)):
        thresholds[name] = _threshold(sign * rehearsed, sign * outcomes > 0)
        likely = sign * promise >= (thresholds[name] or np.inf)
        verdict[likely | (certain & (sign * promise > 0))] = name
    return Verdicts(verdict.tolist(), belief, thresholds)


def _promise(belief: Belief, margins: Floats, errors: Floats, images: Ints) -> Floats:
    """The margin expected on one fold's worth of new images, in its standard deviations.

    It is zero where peers alone would speak: with few images, a faint belief, or a margin of the
    composite's own that disagrees.
    """
    agrees = margins * np.sign(belief.mean) > TIE
    speaks = agrees & (images >= MIN_IMAGES) & (np.abs(belief.z) >= LEAST_BELIEF)
    return np.where(speaks, belief.mean / np.sqrt(belief.deviation**2 + FOLDS * errors**2), 0)


def _rehearse(
    margins: Floats, errors: Floats, images: Ints, predicted: Floats
) -> tuple[Floats, Floats]:
    """Promises made without each fold, and the margins that the fold then showed, ties apart."""
    promises: list[Floats] = [np.empty(0)]
    outcomes: list[Floats] = [np.empty(0)]
    for fold in range(FOLDS):
        rest = margins[:, resampling.FOLD_LEFT_OUT][:, fold]
        own = margins[:, resampling.FOLD_ONLY][:, fold]
        usable = np.isfinite(rest)
        if usable.sum() >= MIN_POOL:
            wider = errors[usable] * np.sqrt(FOLDS / (FOLDS - 1))
            belief = pool(rest[usable], wider, predicted[usable])
            decided = np.abs(own[usable]) > TIE
            promises.append(_promise(belief, rest[usable], errors[usable], images[usable])[decided])
            outcomes.append(own[usable][decided])
    return np.concatenate(promises), np.concatenate(outcomes)


def _threshold(promises: Floats, held: Mask) -> float | None:
    order = np.argsort(-promises)[: (promises > 0).sum()]
    trials = np.arange(1, len(order) + 1)
    share = np.cumsum(held[order]) / trials
    # One standard error in hand, since the best of many thresholds looks better than it is.
    safe = share - np.sqrt(SHOULD_HOLD * (1 - SHOULD_HOLD) / trials) >= SHOULD_HOLD
    passing = order[safe & (trials >= _MIN_TRIALS)]
    return float(promises[passing[-1]]) if len(passing) else None
