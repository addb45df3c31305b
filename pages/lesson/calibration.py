"""A product of probabilities, with and without calibration."""

import streamlit as st

from composite_core.composites import Composite
from composite_core.plots import style
from composite_core.plots.teaching import product_of_words
from composite_core.plots.wording import signed
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.retraining import Calibration
from composite_core.study.teaching.rows import words_of
from pages.lesson import stage
from pages.widgets import charts
from pages.widgets.text import card

_IDEA = (
    "A detector's raw score only ranks. **Calibration** turns it into a probability that means "
    "what it says. In a product that matters: a word that is never sure cannot veto a box, "
    "and the other word decides. Switch it off."
)


def show(course: Course) -> None:
    composite = stage.introduce(course, _IDEA)
    stage.half(composite)
    _switch(composite, stage.exhibit(course, Calibration, composite))
    st.caption(
        "Each diamond is a true example, and grey is where the other boxes or photos lie. Without "
        "calibration, the raw score is only squeezed between 0 and 1, by a sigmoid. "
        f"{stage.AP} {stage.sampling(course)}"
    )


@st.fragment
def _switch(composite: Composite, found: Calibration) -> None:
    on = st.toggle("Calibration", True)
    names = [part.phrase for part in words_of(composite)]
    charts.chart(product_of_words(found.words[int(on)], found.right, names), "product")
    without, with_it = found.aps[:, 1:].mean(axis=1)
    card(
        f"{'With' if on else 'Without'} calibration, independent scores "
        f"{found.aps[int(on), 0]:.2f} AP. Its probabilities add up to {found.expected(on):,.0f} "
        f"examples, and there are {found.right.sum():,}.",
        style.INDEPENDENT if on else style.NEUTRAL,
        f"Over {found.aps.shape[1] - 1} phrases from across the study, switching it off changes "
        f"the mean AP by {signed(without - with_it)}.",
    )
