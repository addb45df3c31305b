"""What the test split says of policies and verdicts. It is for reporting, never for a choice."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.evaluation import intervals
from composite_core.evaluation.resampling import HALVES, WHOLE

MINIMUMS = (4, 6, 8, 12, 16, 24, 32, 48, 64, 100, 150, 250, 500)
_FEWEST_COMPOSITES = 5


def under(policy: Floats, scores: Floats) -> Floats:
    """(composites, strategies) and (composites, strategies, columns) give (composites, columns)."""
    return np.asarray(np.einsum("ns,nsc->nc", policy, scores))


def differences(
    scores: Mapping[str, Floats], baseline: str, groups: intervals.InstanceGroups, oracle: str
) -> dict[str, intervals.Difference]:
    """Return each policy's mean difference from `baseline`, with its paired 95% interval.

    The policy named `oracle` chooses on these same images, which resampling cannot account for.
    """
    estimates = {
        name: intervals.estimate_mean_difference(policy_scores - scores[baseline], groups)
        for name, policy_scores in scores.items()
    }
    lead = estimates[oracle]["difference"]
    return estimates | {oracle: intervals.omit_interval(lead, intervals.SELECTED_ON_TEST)}


def by_minimum_examples(scores: Mapping[str, Floats], examples: Ints) -> list[dict[str, Any]]:
    """Mean scores over the composites that have at least so many joint examples."""
    return [
        {
            "minimum": minimum,
            "composites": int(kept.sum()),
            "scores": {name: float(own[kept, WHOLE].mean()) for name, own in scores.items()},
        }
        for minimum in MINIMUMS
        if (kept := examples >= minimum).sum() >= _FEWEST_COMPOSITES
    ]


def signs_held(claimed: Floats, margins: Floats, tie: float) -> dict[str, Any]:
    """How often a claimed sign is the sign of the test margin. Ties are counted apart."""
    made = np.abs(claimed) > 0
    ties = made & (np.abs(margins) <= tie)
    held, decided = (made & ~ties & (claimed * margins > 0)).sum(), (made & ~ties).sum()
    return {
        "named": int(made.sum()),
        "share_named": float(made.mean()),
        "ties": int(ties.sum()),
        "held": int(held),
        "share_held": float(held / decided) if decided else None,
    }


def oracle_noise(scores: Floats, among: Sequence[int], baseline: int) -> dict[str, float] | None:
    """The oracle's lead when it chooses on one half of the test photos.

    Scored on that same half, the lead includes noise. Scored on the other half, it does not.
    """
    halves = scores[:, :, HALVES]
    halves = halves[np.isfinite(halves).all(axis=(1, 2))]
    if not len(halves):
        return None
    leads = (halves - halves[:, baseline, None])[:, among]
    best = leads.argmax(axis=1, keepdims=True)
    return {
        "composites": len(halves),
        "same_half": float(np.take_along_axis(leads, best, axis=1).mean()),
        "other_half": float(np.take_along_axis(leads, best[:, :, ::-1], axis=1).mean()),
    }
