"""The selector's sum, term by term; then the noise in what it learns from."""

from functools import lru_cache

import pandas as pd
import streamlit as st

from composite_core.composites import Composite
from composite_core.plots import style
from composite_core.plots.teaching import redrawn_margins, waterfall
from composite_core.plots.wording import STATISTIC_LABELS, signed
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.retraining import REDRAWS, RedrawnFolds
from composite_core.study.teaching.what_if import WhatIf
from composite_core.study.views.findings import placed_statistics
from pages.lesson import stage
from pages.widgets import charts
from pages.widgets.player import Reel, Scene, Slider, play
from pages.widgets.tabs import lazy_tabs
from pages.widgets.text import card, card_html, plain

_SLIDERS = 3

_IDEA = (
    "Training both ways is slow. The **selector** predicts the margin, joint minus "
    "independent, as a weighted sum of statistics of the examples. It learnt its weights "
    "from other phrases' validated margins, and those are noisy."
)


def show(course: Course) -> None:
    composite = stage.introduce(course, _IDEA, course.close_call)
    lazy_tabs({"Predict the margin": _predict, "Redraw the folds": _redraw}, course, composite)


def _predict(course: Course, composite: Composite) -> None:
    found = stage.exhibit(course, WhatIf, composite)
    placed = placed_statistics(course.results, composite)
    labels = [f"{row.words}: {STATISTIC_LABELS[row.name]}" for row in placed.itertuples()]
    _what_if(found, labels, course.results.statistics)
    st.caption(
        "The sliders are the three largest terms, over the range of this study's phrases. "
        "Statistics overlap, so a weight is not a cause."
    )


@st.fragment
def _what_if(found: WhatIf, labels: list[str], statistics: pd.DataFrame) -> None:
    left, right = st.columns([1, 2], gap="large")
    with left:
        changes = {
            own: _slider(labels[own], statistics.iloc[:, own], found.values[own])
            for own in found.weightiest(_SLIDERS)
        }
    terms = found.terms_at(changes)
    shown = {labels[own]: terms[own] for own in changes}
    shown[f"The other {len(terms) - len(shown)}"] = terms.sum() - sum(shown.values())
    with right:
        charts.chart(waterfall(found.start[0], shown), "waterfall")
    margin = found.start[0] + terms.sum()
    chosen = "joint" if margin > 0 else "independent"
    card(f"The predicted margin is {signed(margin)}, which says {chosen}.", style.colour_of(chosen))


def _slider(label: str, everyone: pd.Series, own: float) -> float:
    step = 1.0 if str(everyone.name).endswith("count") else 0.01
    low, high = everyone.min() // step * step, (everyone.max() // step + 1) * step
    pattern = "%d" if step == 1 else "%.2f"
    return float(st.slider(plain(label), float(low), float(high), float(own), step, pattern))


def _redraw(course: Course, composite: Composite) -> None:
    stage.half(composite)
    play(_reel(course, composite))
    st.caption(
        "Validation deals the training photos into folds, and scores each with detectors trained "
        f"on the others. Only that deal changes here. Try a rare phrase too. "
        f"{stage.sampling(course)}"
    )


@lru_cache(maxsize=stage.REELS)
def _reel(course: Course, composite: Composite) -> Reel:
    margins = stage.exhibit(course, RedrawnFolds, composite).margins
    counts = range(2, REDRAWS + 1)

    def scene(here: int) -> Scene:
        shown = margins[: counts[here]].astype(float)
        card = card_html(
            f"The same examples gave margins from {signed(shown.min())} to {signed(shown.max())}. "
            f"Joint won {(shown > 0).sum()} of {len(shown)} drawings.",
            style.NEUTRAL,
        )
        return Scene([redrawn_margins(margins, len(shown))], card)

    slider = Slider("Drawings of the folds", [*map(str, counts)], counts.index(5))
    return Reel.of([slider], scene, {"redrawn-folds": 1})
