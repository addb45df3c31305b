"""The top detections of each image, as padded arrays."""

from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.localization.limits import compute_pair_floor


@dataclass(frozen=True)
class Shortlists:
    """Per image, rows of candidates (images, places, slots) and their log probabilities
    (images, places). An empty place scores -inf."""

    rows: Ints
    score: Floats

    def best(self, count: int) -> Shortlists:
        order = np.argsort(-self.score, axis=1, kind="stable")[:, :count]
        image = np.arange(len(order))[:, None]
        return Shortlists(self.rows[image, order], self.score[image, order])

    def prune_pairs(self, min_counts: Ints | int, max_score_gap: float = np.inf) -> Shortlists:
        """Keep each image's first `min_counts` pairs, and all that reach the floor.

        The latter must also be within `max_score_gap` of the image's best log score. Each image's
        pairs must be sorted by descending score.
        """
        is_kept = np.arange(self.score.shape[1]) < np.reshape(min_counts, (-1, 1))
        floors = np.maximum(compute_pair_floor(self.score[:, 0]), self.score[:, :1] - max_score_gap)
        is_kept = is_kept | (self.score >= floors)
        width = is_kept.sum(axis=1).max(initial=1)
        score = np.where(is_kept[:, :width], self.score[:, :width], -np.inf)
        return Shortlists(self.rows[:, :width].copy(), score)

    def ranked(self) -> tuple[Ints, Floats]:
        """All images together, best first: rows (n, slots) and scores (n,)."""
        filled = np.isfinite(self.score)
        score = self.score[filled]
        order = np.argsort(-score)
        return self.rows[filled][order], score[order]
