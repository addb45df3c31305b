"""Predicting margins from statistics, by ridge regression."""

from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Floats, Ints, Mask

PUBLISHED_PENALTY = 0.01
PENALTIES = (PUBLISHED_PENALTY, 1.0, 10.0, 100.0, 1e3, 1e4)
MIN_COMPOSITES = 6
"""With fewer validated composites, nothing is predicted."""
CROSS_FITS = 10
SEEDS = 5


@dataclass(frozen=True)
class Selector:
    """One linear regressor per joint strategy: `weights` is (statistics, strategies)."""

    centre: Floats
    scale: Floats
    weights: Floats
    intercept: Floats

    @classmethod
    def fit(
        cls, statistics: Floats, margins: Floats, penalties: tuple[float, ...] = PENALTIES
    ) -> Selector:
        """Minimize the squared error plus `penalty · |w|²`, on standardized statistics.

        Each strategy takes the penalty with the least leave-one-out error.
        """
        from sklearn.linear_model import Ridge, RidgeCV

        centre, spread = statistics.mean(axis=0), statistics.std(axis=0)
        scale = np.where(spread > 1e-9, spread, 1)
        several = len(penalties) > 1
        ridge = RidgeCV(penalties, alpha_per_target=True) if several else Ridge(penalties[0])
        ridge.fit((statistics - centre) / scale, margins)
        weights = ridge.coef_.reshape(margins.shape[1], -1).T
        return cls(centre, scale, weights, np.reshape(ridge.intercept_, -1))

    def terms(self, statistics: Floats) -> Floats:
        """Each statistic's share of the prediction: (composites, statistics, strategies)."""
        return np.asarray(((statistics - self.centre) / self.scale)[:, :, None] * self.weights)

    def predict(self, statistics: Floats) -> Floats:
        return np.asarray(self.terms(statistics).sum(axis=1) + self.intercept)


def deal(count: int, parts: int, seed: int) -> Ints:
    """A random part for each of `count` items, in equal shares."""
    return np.random.default_rng(seed).permutation(count) % parts


def cross_fit(
    statistics: Floats, margins: Floats, validated: Mask, seed: int
) -> tuple[Floats, Floats]:
    """Predictions (composites, strategies) and their terms, by selectors that never saw them.

    Both are NaN if too few composites are validated.
    """
    predicted = np.full(margins.shape, np.nan)
    terms = np.full((*statistics.shape, margins.shape[1]), np.nan)
    if validated.sum() >= MIN_COMPOSITES:
        part = np.full(len(statistics), -1)
        part[validated] = deal(int(validated.sum()), CROSS_FITS, seed)
        for number in np.unique(part):
            held = part == number
            selector = Selector.fit(statistics[validated & ~held], margins[validated & ~held])
            predicted[held] = selector.predict(statistics[held])
            terms[held] = selector.terms(statistics[held])
    return predicted, terms


def choose(margins: Floats) -> Floats:
    """The published rule, one-hot: the best joint strategy if above zero, else independent (0)."""
    with_independent = np.column_stack([np.zeros(len(margins)), margins])
    return np.eye(with_independent.shape[1])[with_independent.argmax(axis=1)]


def published_choices(statistics: Floats, margins: Floats, parts: int, seed: int) -> Floats:
    """How often each composite gets each strategy under the published protocol.

    The composites are cut into `parts`; a selector fitted on one part chooses for the others.
    """
    choices = np.zeros((len(margins), margins.shape[1] + 1))
    for repeat in range(SEEDS):
        part = deal(len(margins), parts, seed + repeat)
        for number in range(parts):
            own = part == number
            selector = Selector.fit(statistics[own], margins[own], (PUBLISHED_PENALTY,))
            choices[~own] += choose(selector.predict(statistics[~own]))
    return choices / (SEEDS * (parts - 1))
