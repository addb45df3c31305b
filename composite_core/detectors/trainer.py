"""The one trainer: calibrated linear detectors for any concepts, each trained once and cached.

A detector is an array (FOLDS + 1, dimensions + 1) of weights and an intercept that give log odds.
Row k never saw fold k, and the last row saw every training image. Scoring a candidate with the row
of its own fold therefore gives validation and test scores at once, and both are held out.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.composites import Concept
from composite_core.datasets.labels import Labels
from composite_core.datasets.tables import FOLDS, TEST_FOLD
from composite_core.detectors.calibration import calibrate, log_probability
from composite_core.detectors.examples import Examples
from composite_core.detectors.solver import solve
from composite_core.features.candidates import Candidates
from composite_core.parallel import chunks, in_threads
from composite_core.progress import Progress, finish, silent
from composite_core.storage import cache

VERSION = 2
TRAINING = "Training detectors"
_BATCH_CELLS = 2**24
_BLOCK_ROWS = 4096


class Trainer:
    """`examples` gives the rows to train on and the rows to calibrate on, all from training
    images. It is called only if something needs training; `key` stands for what it returns."""

    def __init__(
        self,
        labels: Labels,
        examples: Callable[[], tuple[Examples, Examples]],
        key: str,
        cost: float,
    ) -> None:
        self.labels, self.cost = labels, cost
        self._make_examples = examples
        self._key = cache.digest(VERSION, key, cost)
        self._detectors: dict[Concept, Floats] = {}

    @cached_property
    def examples(self) -> tuple[Examples, Examples]:
        return self._make_examples()

    def train(self, concepts: Iterable[Concept], progress: Progress = silent) -> None:
        batches = self.untrained(concepts)
        finish(batches, in_threads(self._train, batches), TRAINING, progress)

    def untrained(self, concepts: Iterable[Concept]) -> list[Sequence[Concept]]:
        """Those that are not in the cache, in the batches that are solved together."""
        wanted = sorted(set(concepts) - self._detectors.keys())
        for concept in wanted:
            if stored := cache.load("detectors", self._concept_key(concept)):
                self._detectors[concept] = stored["weights"]
        missing = [concept for concept in wanted if concept not in self._detectors]
        if not missing:
            return []
        size = int(np.clip(_BATCH_CELLS // (len(self.examples[0].candidates) * (FOLDS + 1)), 8, 64))
        plain = [concept for concept in missing if not concept.conditional]
        # Dealt out in turn, so that batches take about equally long and time left is steady.
        count = len(chunks(plain, size))
        # The conditional concepts of one object learn from the same few rows.
        scoped = groupby((c for c in missing if c.conditional), lambda concept: concept.object)
        return [
            *(plain[start::count] for start in range(count)),
            *(batch for _, own in scoped for batch in chunks([*own], size)),
        ]

    def detectors(self, concepts: Sequence[Concept]) -> Floats:
        """(concepts, FOLDS + 1, dimensions + 1)"""
        self.train(concepts)
        return np.stack([self._detectors[concept] for concept in concepts])

    def log_probabilities(self, concepts: Sequence[Concept], candidates: Candidates) -> Floats:
        """(concepts, candidates), each from a detector that did not see the candidate's image."""
        return held_out_scores(self.detectors(concepts), candidates, log_probability)

    def _train(self, concepts: Sequence[Concept]) -> None:
        for concept, weights in zip(concepts, self._fit(concepts), strict=True):
            cache.save("detectors", self._concept_key(concept), {"weights": weights})
            self._detectors[concept] = weights

    def _fit(self, concepts: Sequence[Concept]) -> Floats:
        training, calibration = self.examples
        weights = fit_folds(*training.labelled(self.labels, concepts), self.cost)
        return calibrated(weights, *calibration.labelled(self.labels, concepts))

    def _concept_key(self, concept: Concept) -> str:
        labels = self.labels
        training = labels.fold[labels.image[labels.members(concept)[:, 0]]] != TEST_FOLD
        parts: list[Ints | None] = [labels.of(concept), labels.scope(concept)]
        key_parts: list[Ints | Floats] = [part[training] for part in parts if part is not None]
        ignored_images, ignored_boxes = labels.get_ignored_boxes(concept)
        if (is_training := labels.fold[ignored_images] != TEST_FOLD).any():
            key_parts += [ignored_images[is_training], ignored_boxes[is_training]]
        return cache.digest(self._key, key_parts)


def fit_folds(candidates: Candidates, labels: Ints, cost: float) -> Floats:
    """Labels (concepts, rows) give SVMs (concepts, FOLDS + 1, dimensions + 1), not calibrated."""
    seen = candidates.fold != np.arange(FOLDS + 1)[:, None]
    weights = solve(
        candidates.features, (labels[:, None] * seen).reshape(-1, len(candidates)), cost
    )
    return weights.reshape(len(labels), FOLDS + 1, -1)


def calibrated(weights: Floats, candidates: Candidates, labels: Iterable[Ints]) -> Floats:
    """The SVMs with Platt scaling folded into their weights, so that they give log odds."""
    scores = held_out_scores(weights, candidates)
    lines = np.stack([calibrate(*own, candidates.fold) for own in zip(scores, labels, strict=True)])
    detectors = weights * lines[..., :1]
    detectors[..., -1] += lines[..., 1]
    return np.asarray(detectors, np.float32)


def held_out_scores(
    detectors: Floats, candidates: Candidates, then: Callable[[Floats], Floats] = np.asarray
) -> Floats:
    """(detectors, candidates). `then` is applied a block at a time, while that is in the cache."""
    scores = np.empty((len(detectors), len(candidates)), np.float32)
    for fold, rows in enumerate(candidates.fold_rows):
        weights, intercepts = detectors[:, fold, :-1].copy(), detectors[:, fold, -1:]
        for start in range(rows.start, rows.stop, _BLOCK_ROWS):
            block = slice(start, min(start + _BLOCK_ROWS, rows.stop))
            scores[:, block] = then(weights @ candidates.features[block].T + intercepts)
    return scores
