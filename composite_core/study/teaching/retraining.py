"""One phrase validated again: with fewer examples, copied ones, no calibration, or other folds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from composite_core.arrays import Floats, Ints, Mask
from composite_core.composites import Composite
from composite_core.datasets.labels import UNKNOWN, YES
from composite_core.datasets.tables import FOLDS
from composite_core.selection.statistics import STATISTICS, set_statistics
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.rows import ATTRIBUTE, JOINT, OBJECT, Rows

DRAWS = 6
SIZES = 7
MOST_COPIES = 6
PEERS = 12
REDRAWS = 20


@dataclass(frozen=True)
class LearningCurve:
    """`aps` is (counts, DRAWS, 2), for independent and joint.

    An example that is taken away is lost to all three detectors, and is still scored.
    """

    counts: Ints
    aps: Floats

    @classmethod
    def of(cls, course: Course, composite: Composite) -> LearningCurve:
        rows = Rows.of(course.workspace, composite)
        counts = np.unique(np.geomspace(FOLDS, len(rows.examples), SIZES).round().astype(int))
        orders = [rows.shuffled_examples(seed) for seed in range(DRAWS)]
        aps = [
            [rows.aps(rows.with_examples(order[:count]).train()) for order in orders]
            for count in counts[:-1]
        ]
        return cls(counts, np.array([*aps, [rows.aps(rows.train())] * DRAWS]))

    @property
    def margins(self) -> Floats:
        return np.diff(self.aps.mean(axis=1))[:, 0]

    @property
    def crossing(self) -> float | None:
        """The count from which joint stays ahead. None if it always is, or ends behind."""
        behind = np.flatnonzero(self.margins <= 0)
        if not len(behind) or behind[-1] == len(self.counts) - 1:
            return None
        around = slice(behind[-1], behind[-1] + 2)
        return float(np.exp(np.interp(0, self.margins[around], np.log(self.counts[around]))))

    @property
    def sentence(self) -> str:
        if self.crossing:
            return (
                f"The curves cross at about {self.crossing:.0f} examples; from there joint leads."
            )
        if self.margins[-1] > 0:
            return f"The curves do not cross: joint leads even with {self.counts[0]} examples."
        return (
            f"Joint does not lead with all {self.counts[-1]:,} examples, so there is no crossing."
        )


@dataclass(frozen=True)
class Copies:
    """A few examples grow to each of `counts`: by copying them (row 0), or by new ones (row 1).

    `entropy` and the joint detector's `ap` are (2, counts), as means over the draws.
    """

    counts: Ints
    entropy: Floats
    ap: Floats

    @classmethod
    def of(cls, course: Course, composite: Composite) -> Copies:
        rows = Rows.of(course.workspace, composite)
        few = max(FOLDS, len(rows.examples) // MOST_COPIES)
        counts = np.arange(few, len(rows.examples) + 1, few)[:MOST_COPIES]

        def measured(examples: Ints) -> tuple[float, float]:
            statistics = set_statistics(rows.candidates.features[examples])
            ap = rows.aps(rows.with_examples(examples).train())[1]
            return statistics[list(STATISTICS).index("entropy")], ap

        draws = [
            [[measured(np.resize(order[:few], n)), measured(order[:n])] for n in counts]
            for order in map(rows.shuffled_examples, range(DRAWS))
        ]
        return cls(counts, *np.mean(draws, axis=0).T)


@dataclass(frozen=True)
class Calibration:
    """Row 0 is without calibration, where a score goes through a plain sigmoid, and row 1 with it.

    `words` (2, 2, rows) are the probabilities of object and attribute, and `aps` (2, phrases) those
    of independent: for this phrase, and then for peers from all over the study.
    """

    words: Floats
    right: Mask
    aps: Floats

    @classmethod
    def of(cls, course: Course, composite: Composite) -> Calibration:
        rows, keys = Rows.of(course.workspace, composite), [*course.phrases]
        known = rows.labels[JOINT] != UNKNOWN
        words = [
            rows.log_probabilities(rows.train(on))[[OBJECT, ATTRIBUTE]] for on in (False, True)
        ]
        peers = [Composite.from_key(key) for key in keys[:: -(-len(keys) // PEERS)]]
        aps = [
            [own.aps(own.train(on))[0] for on in (False, True)]
            for own in (Rows.of(course.workspace, one) for one in [composite, *peers])
        ]
        return cls(np.exp(words)[..., known], rows.labels[JOINT, known] == YES, np.transpose(aps))

    def expected(self, calibrated: bool) -> float:
        """How many examples the products claim that there are."""
        return float(self.words[int(calibrated)].prod(axis=0).sum())


@dataclass(frozen=True)
class RedrawnFolds:
    """The validated margin under other folds. Groups stay whole, and examples evenly spread."""

    margins: Floats

    @classmethod
    def of(cls, course: Course, composite: Composite) -> RedrawnFolds:
        rows = Rows.of(course.workspace, composite)
        group, _ = pd.factorize(
            course.workspace.dataset.images["group"].iloc[rows.candidates.image]
        )
        holding = np.bincount(group, rows.labels[JOINT] == YES) > 0

        def margin(seed: int) -> float:
            order = np.argsort(holding + np.random.default_rng(seed).random(len(holding)))
            dealt = rows.in_folds((np.argsort(order) % FOLDS)[group])
            independent, joint = dealt.aps(dealt.train())
            return float(joint - independent)

        return cls(np.array([margin(seed) for seed in range(REDRAWS)]))
