"""Ranking the candidates of some images for composites: rows, boxes or pairs of boxes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.composites import STRATEGIES, Composite, Concept, Factors, Slot
from composite_core.datasets.boxes import union
from composite_core.detectors.calibration import log_probability
from composite_core.detectors.spatial import SpatialTerms
from composite_core.detectors.trainer import Trainer
from composite_core.features.candidates import Candidates
from composite_core.features.extraction import Extractor
from composite_core.features.photos import Photo
from composite_core.localization.limits import MAX_DETECTIONS, compute_box_floor
from composite_core.localization.pairs import PairRanker
from composite_core.localization.shortlists import Shortlists
from composite_core.localization.suppression import NO_SUPPRESSION, SUPPRESSION_IOU, best_per_image
from composite_core.progress import Progress, silent

PRIOR_POWER = 1.5
"""A proposal's confidence judges its fit better than detectors do, so it counts for more."""
LEADERS = 5
PROMISING_PAIRS = 8
_UNION_SCORE_GAP = float(np.log(10))
"""A union detector cannot tell the subject from the object, so it rescores plausible pairs only."""
_SCORED_CELLS = 2**25


@dataclass(frozen=True)
class Found:
    """`detections` have overlaps suppressed. `leaders` do not, and cover the images asked for."""

    composite: Composite
    strategy: str
    detections: Shortlists
    leaders: Shortlists


@dataclass(frozen=True)
class Finder:
    """Without `localize`, candidates are true regions or whole photos, and all are ranked."""

    candidates: Candidates
    localize: bool
    trainer: Trainer
    union_trainer: Trainer | None
    spatial: SpatialTerms
    extractor: Extractor
    photos: Sequence[Photo]

    def train(
        self,
        composites: Sequence[Composite],
        strategies: Sequence[str],
        progress: Progress = silent,
    ) -> None:
        self.trainer.train(concepts_of(composites, strategies, "first", "second"), progress)
        if self.union_trainer:
            self.union_trainer.train(concepts_of(composites, strategies, "union"), progress)
        for concept in concepts_of(composites, strategies, "spatial"):
            self.spatial.model(concept)

    def find(
        self,
        composites: Sequence[Composite],
        strategies: Sequence[str],
        focus: Mapping[Composite, Ints] | None = None,
    ) -> Iterator[Found]:
        """`focus` gives the images in which each composite's leaders are wanted."""
        promising = []
        for composite, scores in self._with_scores(composites, strategies):
            spans = self.candidates.spans(focus[composite] if focus and self.localize else ())
            for name in strategies:
                factors = STRATEGIES[name].factors(composite)
                if composite.is_triplet:
                    found = Found(composite, name, *self._pairs(composite, factors, scores, spans))
                else:
                    found = Found(composite, name, *self._boxes(factors, scores, spans))
                if any(factor.slot == "union" for factor in factors):
                    detections = found.detections.prune_pairs(PROMISING_PAIRS, _UNION_SCORE_GAP)
                    promising.append(replace(found, detections=detections))
                else:
                    yield found
        yield from self._score_unions(promising)

    def within(self, image: int) -> Finder:
        """The same finder for one photo."""
        return replace(self, candidates=self.candidates[self.candidates.image_rows[image]])

    def concept_scores(self, concepts: Sequence[Concept]) -> dict[Concept, Floats]:
        """Log probabilities for every candidate."""
        scores = self.trainer.log_probabilities(concepts, self.candidates)
        return dict(zip(concepts, scores, strict=True))

    def _with_scores(
        self, composites: Sequence[Composite], strategies: Sequence[str]
    ) -> Iterator[tuple[Composite, dict[Concept, Floats]]]:
        """A pass over the features scores as many composites' concepts as there is room for."""
        needs = [set(concepts_of([one], strategies, "first", "second")) for one in composites]
        scores: dict[Concept, Floats] = {}
        for position, composite in enumerate(composites):
            if not needs[position] <= scores.keys():
                wanted: set[Concept] = set()
                for own in needs[position:]:
                    wanted |= own
                    if len(wanted) * len(self.candidates) > _SCORED_CELLS:
                        break
                scores.clear()
                scores |= self.concept_scores(sorted(wanted))
            yield composite, scores

    def _slot_scores(
        self, factors: Factors, slot: Slot, scores: Mapping[Concept, Floats]
    ) -> Floats:
        total = PRIOR_POWER * self.candidates.log_prior
        for factor in factors:
            if factor.slot == slot:
                total += np.float32(factor.weight) * scores[factor.concept]
        return total

    def _best(
        self, score: Floats, spans: Ints, count: int, overlap: float, floor: float = -np.inf
    ) -> Shortlists:
        rows = best_per_image(spans, self._corners, score, count, overlap, floor)
        rows = rows[:, : (rows >= 0).any(axis=0).sum() or 1]
        return Shortlists(rows[..., None], np.where(rows >= 0, score[rows], -np.inf))

    def _boxes(
        self, factors: Factors, scores: Mapping[Concept, Floats], focus: Ints
    ) -> tuple[Shortlists, Shortlists]:
        score = self._slot_scores(factors, "first", scores)
        leaders = self._best(score, focus, LEADERS, NO_SUPPRESSION)
        if not self.localize:
            return Shortlists(np.arange(len(score))[:, None, None], score[:, None]), leaders
        floor = compute_box_floor(score)
        return self._best(score, self._spans, MAX_DETECTIONS, SUPPRESSION_IOU, floor), leaders

    def _pairs(
        self, composite: Composite, factors: Factors, scores: Mapping[Concept, Floats], focus: Ints
    ) -> tuple[Shortlists, Shortlists]:
        factors, boxes, fold = (
            _pairing(composite, factors),
            self.candidates.boxes,
            self.candidates.fold,
        )

        def score_layout(first: Ints, second: Ints) -> Floats:
            pair = boxes.take(first, axis=0), boxes.take(second, axis=0)
            return self.spatial.log_probability(factors, *pair, fold[first])

        ranker = PairRanker(
            self._corners,
            self._slot_scores(factors, "first", scores),
            self._slot_scores(factors, "second", scores),
            score_layout,
        )
        leaders = ranker.rank_unsuppressed_pairs(focus, PROMISING_PAIRS)
        return ranker.detect_pairs(self._spans), leaders

    def _score_unions(self, promising: Sequence[Found]) -> Iterator[Found]:
        """Score the best pairs again by their union box, going through each photo once."""
        if not (promising and self.union_trainer):
            return
        lists = [s for f in promising for s in (f.detections, f.leaders)]
        filled = [np.isfinite(shortlists.score) for shortlists in lists]
        pairs = np.concatenate([s.rows[mask] for s, mask in zip(lists, filled, strict=True)])
        sizes = [mask.sum() for mask in filled]
        owner = np.repeat(np.arange(len(lists)) // 2, sizes)
        detectors = self.union_trainer.detectors([found.composite.whole for found in promising])
        candidates = self.candidates
        image = candidates.image[pairs[:, 0]]
        order = np.argsort(image, kind="stable")
        log_odds = np.empty(len(pairs), np.float32)
        for same in np.split(order, np.flatnonzero(np.diff(image[order], prepend=-1)))[1:]:
            _, first, which = np.unique(
                np.sort(pairs[same]) @ (len(candidates), 1), return_index=True, return_inverse=True
            )
            boxes = candidates.boxes[pairs[same[first]]]
            photo = self.photos[image[same[0]]]
            features = self.extractor.regions(photo, union(boxes[:, 0], boxes[:, 1]))
            weights = detectors[:, candidates.fold[pairs[same[0], 0]]]
            log_odds[same] = (features @ weights[:, :-1].T + weights[:, -1])[which, owner[same]]
        scores = log_probability(log_odds) + PRIOR_POWER * candidates.log_prior[pairs].sum(axis=1)
        parts = np.split(scores, np.cumsum(sizes)[:-1])
        for shortlists, mask, part in zip(lists, filled, parts, strict=True):
            shortlists.score[mask] = part
        yield from promising

    @cached_property
    def _corners(self) -> Floats:
        return np.ascontiguousarray(self.candidates.boxes.T)

    @cached_property
    def _spans(self) -> Ints:
        return self.candidates.spans(self.candidates.image_rows)


def _pairing(composite: Composite, factors: Factors) -> Factors:
    """The factors that pick pairs. A union box scores pairs that the parts have picked."""
    if any(factor.slot == "union" for factor in factors):
        return STRATEGIES["independent"].factors(composite)
    return factors


def concepts_of(
    composites: Sequence[Composite], strategies: Sequence[str], *slots: Slot
) -> list[Concept]:
    """The distinct concepts that these strategies need on these slots."""
    needed = set()
    for composite in composites:
        for name in strategies:
            factors = STRATEGIES[name].factors(composite)
            factors += _pairing(composite, factors)
            needed |= {factor.concept for factor in factors if factor.slot in slots}
    return sorted(needed)
