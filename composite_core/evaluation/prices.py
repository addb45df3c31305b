"""What each kind of error costs: the AP that fixing it alone would return, as in TIDE."""

from collections.abc import Sequence

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.evaluation.kinds import CODES, GROUPS
from composite_core.evaluation.outcomes import Diagnosis
from composite_core.evaluation.precision import average_precision


def resampled_ap(diagnosis: Diagnosis, region_image: Ints, weights: Floats) -> Floats:
    """AP under each column of the images' weights. `region_image` is each region's image."""
    found, counted = diagnosis.detections, diagnosis.kind != CODES["unknown"]
    positives = weights[region_image[diagnosis.instances.regions[:, 0]]].sum(axis=0)
    ranking = found.score[counted], diagnosis.right[counted], found.image[counted]
    return np.asarray(average_precision(*ranking, weights, positives, diagnosis.localized))


def fixed_ap(diagnosis: Diagnosis, kinds: Sequence[str] = ()) -> float:
    """AP with these kinds of error fixed, and 0 if no instance is left.

    Their detections go. The best one on an instance that nothing took becomes right instead, and
    a missed instance no longer counts.
    """
    codes, instances = [CODES[name] for name in kinds], diagnosis.instances
    kept = ~np.isin(diagnosis.kind, [*codes, CODES["unknown"]])
    fixed = np.isin(instances.kind, codes)
    gone = fixed & np.isin(instances.kind, [CODES[name] for name in GROUPS["Miss"]])
    gained = np.sort(instances.score[fixed & ~gone])[::-1]
    score = diagnosis.detections.score[kept]
    at = np.searchsorted(-score, -gained)
    score, right = np.insert(score, at, gained), np.insert(diagnosis.right[kept], at, True)
    positives = np.array([float((~gone).sum())])
    image, weights = np.zeros(len(score), np.int64), np.ones((1, 1))
    ap = average_precision(score, right, image, weights, positives, diagnosis.localized)
    return float(np.nan_to_num(ap[0]))


def prices(diagnosis: Diagnosis, sets: dict[str, list[str]]) -> dict[str, float]:
    """The AP gained by fixing each set of kinds. Prices do not add up: errors hide each other."""
    present = {*np.unique(diagnosis.kind).tolist(), *diagnosis.instances.kind.tolist()}
    own = {name: tuple(k for k in kinds if CODES[k] in present) for name, kinds in sets.items()}
    base = fixed_ap(diagnosis)
    gains = {kinds: fixed_ap(diagnosis, kinds) - base for kinds in {*own.values()} if kinds}
    return {name: gains.get(kinds, 0.0) for name, kinds in own.items()}
