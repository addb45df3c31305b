"""The spatial term: how likely two boxes are to stand in a relation, from where they lie."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from composite_core.arrays import Arrays, Floats, Ints
from composite_core.composites import Concept, Factors
from composite_core.datasets.labels import NO, YES, Labels
from composite_core.datasets.tables import FOLDS, TEST_FOLD
from composite_core.detectors.calibration import calibrate, log_probability
from composite_core.detectors.examples import same_image
from composite_core.storage import cache

VERSION = 1
COMPONENTS = 3
EXAMPLES_PER_COMPONENT = 15
MAX_NEGATIVES = 20_000
_LOWEST_LOG_DENSITY = -60.0


def describe_pairs(subjects: Floats, objects: Floats) -> Floats:
    """The object's offset in units of the subject's size, and its log size ratios: (..., 4)."""
    offsets, ratios = [], []
    for axis in range(2):  # One at a time: NumPy is slow over a last axis of two.
        subject_size, object_size = (b[..., axis + 2] - b[..., axis] for b in (subjects, objects))
        offset = (objects[..., axis] + object_size / 2) - (subjects[..., axis] + subject_size / 2)
        offsets.append(offset / subject_size)
        ratios.append(np.log(object_size / subject_size))
    return np.moveaxis(np.stack(offsets + ratios), 0, -1)


@dataclass(frozen=True)
class Mixture:
    """Gaussians with full covariance. `whitening` is (components, 4, 4)."""

    log_weights: Floats
    means: Floats
    whitening: Floats

    @classmethod
    def fit(cls, pairs: Floats) -> Mixture:
        """Unused components have no weight, so that every mixture has the same shape."""
        log_weights = np.full(COMPONENTS, -1e4, np.float32)
        means = np.zeros((COMPONENTS, 4), np.float32)
        whitening = np.tile(np.eye(4, dtype=np.float32), (COMPONENTS, 1, 1))
        if len(pairs) < 2:
            log_weights[0], means[0] = 0, pairs.sum(axis=0)
            return cls(log_weights, means, whitening)
        used = int(np.clip(len(np.unique(pairs, axis=0)) // EXAMPLES_PER_COMPONENT, 1, COMPONENTS))
        # The added variance keeps a handful of examples from making a needle.
        added = 0.005 + 0.5 / len(pairs)
        if used == 1:  # As for most triplets. It takes no iteration, and a hundredth of the time.
            lower = np.linalg.cholesky(np.cov(pairs.T, bias=True) + added * np.eye(4))
            log_weights[0], means[0], whitening[0] = 0, pairs.mean(axis=0), np.linalg.inv(lower).T
            return cls(log_weights, means, whitening)
        from sklearn.mixture import GaussianMixture

        fitted = GaussianMixture(used, reg_covar=added, random_state=0).fit(pairs.astype(float))
        log_weights[:used], means[:used] = np.log(fitted.weights_), fitted.means_
        whitening[:used] = fitted.precisions_cholesky_
        return cls(log_weights, means, whitening)

    def log_density(self, pairs: Floats) -> Floats:
        """(n, 4) gives (n,)."""
        scales = np.log(np.diagonal(self.whitening, axis1=1, axis2=2)).sum(axis=1)
        turned = self.whitening.transpose(0, 2, 1)
        white = turned @ pairs.T - turned @ self.means[:, :, None]
        peaks = self.log_weights + scales - np.float32(2 * np.log(2 * np.pi))
        terms = peaks[:, None] - np.einsum("kdn,kdn->kn", white, white) / 2
        top = terms.max(axis=0)
        density = top + np.log(np.exp(terms - top).sum(axis=0))
        return np.asarray(np.maximum(density, _LOWEST_LOG_DENSITY))


class SpatialTerms:
    """One calibrated mixture per spatial concept and fold, held out as detectors are."""

    def __init__(self, labels: Labels) -> None:
        self.labels = labels
        self._models: dict[Concept, Arrays] = {}

    def log_probability(
        self, factors: Factors, subjects: Floats, objects: Floats, fold: Ints | int = TEST_FOLD
    ) -> Floats:
        """The sum of the spatial factors. Boxes (..., 4) and their folds broadcast together."""
        described = describe_pairs(subjects, objects)
        folds = np.broadcast_to(fold, described.shape[:-1]).ravel()
        total = np.zeros(len(folds), np.float32)
        for factor in factors:
            if factor.slot == "spatial":
                model = self.model(factor.concept)
                slope, offset = (line[folds] for line in model["lines"].T)
                density = _held_out_density(model, described.reshape(-1, 4), folds)
                total += factor.weight * log_probability(slope * density + offset)
        return total.reshape(described.shape[:-1])

    def model(self, concept: Concept) -> Arrays:
        if concept not in self._models:
            labels = self.labels
            related = labels.pairs[labels.training_examples(concept)]
            others = self._training_pairs
            known = np.isin(others @ (len(labels.image), 1), related @ (len(labels.image), 1))
            pairs = np.concatenate([related, others[~known]])
            described = describe_pairs(labels.boxes[pairs[:, 0]], labels.boxes[pairs[:, 1]])
            truth = np.where(np.arange(len(pairs)) < len(related), YES, NO).astype(np.int8)
            folds = labels.fold[labels.image[pairs[:, 0]]]
            self._models[concept] = cache.cached(
                "spatial",
                cache.digest(VERSION, described, truth, folds),
                lambda: _fit(described, truth, folds),
            )
        return self._models[concept]

    @cached_property
    def _training_pairs(self) -> Ints:
        """Ordered pairs of regions that share a training image: all, or a sample."""
        labels = self.labels
        regions = np.flatnonzero(labels.fold[labels.image] != TEST_FOLD)
        pairs = regions[np.column_stack(same_image(labels.image[regions], labels.image[regions]))]
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        return np.asarray(np.random.default_rng(0).permutation(pairs)[:MAX_NEGATIVES])


def _fit(pairs: Floats, labels: Ints, folds: Ints) -> Arrays:
    mixtures = [Mixture.fit(pairs[(labels == YES) & (folds != fold)]) for fold in range(FOLDS + 1)]
    model = {name: np.stack([vars(one)[name] for one in mixtures]) for name in vars(mixtures[0])}
    lines = calibrate(_held_out_density(model, pairs, folds), labels, folds)
    return model | {"lines": lines.astype(np.float32)}


def _held_out_density(model: Arrays, pairs: Floats, folds: Ints) -> Floats:
    density = np.empty(len(pairs), np.float32)
    present = np.flatnonzero(np.bincount(folds))
    for fold in present:
        mixture = Mixture(*(model[name][fold] for name in ("log_weights", "means", "whitening")))
        rows = folds == fold if len(present) > 1 else slice(None)
        density[rows] = mixture.log_density(pairs[rows])
    return density
