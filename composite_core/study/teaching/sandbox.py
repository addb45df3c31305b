"""A world in two dimensions, where the real solver's detectors can be seen whole.

Apples lie to the left and bananas to the right. A ripe apple lies above an unripe one. For a
banana that direction turns, from the same (a change of 0) to the opposite (1).
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import logit

from composite_core.arrays import Floats
from composite_core.datasets.labels import NO, YES
from composite_core.datasets.tables import FOLDS, TEST_FOLD
from composite_core.detectors.calibration import log_probability
from composite_core.features.candidates import Candidates
from composite_core.study.settings import Settings
from composite_core.study.teaching.rows import Rows, by_strategy

EXAMPLES = (3, 6, 12, 24, 48, 96)
SPREADS = (0.15, 0.25, 0.35, 0.5)
CHANGES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0)
GROUPS = ("ripe banana", "unripe banana", "ripe apple", "unripe apple")
APPLES = 100
"""Of each kind. Only bananas are scarce."""
DRAWS = 10
AXIS = np.linspace(-1.8, 1.8, 19)
_FRESH = 250
_SURE = 1e-12
_LABELS = np.array([[YES, YES, NO, NO], [YES, NO, YES, NO], [YES, NO, NO, NO]], np.int8)

Cell = tuple[int, int, int]
"""Positions in EXAMPLES, SPREADS and CHANGES."""


def draw(cell: Cell, seed: int = 0, fresh: bool = False) -> list[Floats]:
    """The points of each group. `fresh` ones are for scoring, and come in equal numbers."""
    angle = np.pi * CHANGES[cell[2]]
    ripening = 0.5 * np.array([np.sin(angle), np.cos(angle)])
    banana = np.array([0.6, 0])
    centres = banana + ripening, banana - ripening, (-0.6, 0.5), (-0.6, -0.5)
    counts = [_FRESH] * 4 if fresh else [EXAMPLES[cell[0]]] * 2 + [APPLES] * 2
    # A stream per group, so that a slider adds or moves points and never reshuffles them.
    streams = np.random.default_rng([seed, fresh]).spawn(len(GROUPS))
    return [
        centre + SPREADS[cell[1]] * stream.standard_normal((count, 2))
        for centre, count, stream in zip(centres, counts, streams, strict=True)
    ]


def _rows(groups: list[Floats], fresh: bool = False) -> Rows:
    points = np.vstack(groups).astype(np.float32)
    image = np.arange(len(points))
    fold = np.full(len(points), TEST_FOLD) if fresh else image % FOLDS
    labels = np.repeat(_LABELS, [len(group) for group in groups], axis=1)
    candidates = Candidates(image, fold, np.zeros((len(points), 4)), np.zeros(len(points)), points)
    return Rows(candidates, labels, Settings.cost).in_folds(fold)


@dataclass(frozen=True)
class Sandbox:
    """By cell: the first draw's `detectors` (3, 3), and every draw's `aps` (DRAWS, 2)."""

    detectors: Floats
    aps: Floats

    @classmethod
    def of(cls, *_: object) -> Sandbox:
        shape = len(EXAMPLES), len(SPREADS), len(CHANGES)
        detectors, aps = np.empty((*shape, 3, 3)), np.empty((*shape, DRAWS, 2))
        for (count, spread, change), seed in product(np.ndindex(shape), range(DRAWS)):
            cell = count, spread, change
            trained = _rows(draw(cell, seed)).train()
            aps[cell][seed] = _rows(draw(cell, seed, fresh=True), fresh=True).aps(trained)
            if seed == 0:
                detectors[cell] = trained[:, TEST_FOLD]
        return cls(detectors, aps)

    def surfaces(self, cell: Cell) -> Floats:
        """The log odds that independent and joint give each place: (2, y, x) over AXIS."""
        x, y = np.meshgrid(AXIS, AXIS)
        log_odds = np.tensordot(self.detectors[cell], [x, y, np.ones_like(x)], 1)
        probabilities = np.exp(by_strategy(log_probability(log_odds)))
        return np.asarray(logit(probabilities.clip(_SURE, 1 - _SURE)))

    @property
    def margins(self) -> Floats:
        """Joint minus independent in each cell, as a mean over the draws."""
        return np.diff(self.aps.mean(axis=3))[..., 0]
