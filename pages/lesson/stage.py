"""What the steps share. Their controls are players or sit in fragments, so as to redraw little."""

from collections.abc import Callable
from functools import lru_cache

import streamlit as st

from composite_core import Study
from composite_core.composites import Composite
from composite_core.errors import InputError
from composite_core.plots.wording import score_meaning
from composite_core.study.runs import Run
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.rows import FEWEST_EXAMPLES, MOST_ROWS, words_of
from pages.widgets import state
from pages.widgets.text import plain

REELS = 16
"""How many phrases' scenes a step keeps."""
AP = score_meaning("ap")
WAITING = "Working out this step, once. If the cache was cleared, features are computed first."


def current_course() -> Course:
    return _course(state.current_study(), state.current_run())


@lru_cache(maxsize=3)
def _course(study: Study, run: Run) -> Course:
    return Course(study, run)


def introduce(course: Course, idea: str, default: str | None = None) -> Composite:
    """The step's idea, beside the choice of a phrase to show it on."""
    left, right = st.columns([2, 1])
    left.write(idea)
    keys = [*course.phrases]
    if not keys:
        raise InputError(
            f"This step needs a phrase that is in {FEWEST_EXAMPLES} training photos, and this "
            "study has none. Label more photos."
        )
    stale = "The phrase in this link does not suit the lesson. Here is another."
    key = state.url_value("phrase", keys, default or keys[0], stale)
    with right:
        state.url_select("Phrase", "phrase", keys, course.phrases.__getitem__)
    state.show_notices()
    return Composite.from_key(key)


def exhibit[T](course: Course, kind: Callable[..., T], composite: Composite) -> T:
    with st.spinner(WAITING, show_time=True):
        return course.exhibit(kind, composite)


def half(composite: Composite) -> None:
    """For a step that trains again, which it does on a triplet's first half."""
    if composite.is_triplet:
        _, word, phrase = (part.phrase for part in words_of(composite))
        st.caption(
            plain(
                f'A triplet is learnt in halves. This step shows the first, "{phrase}", and treats '
                f'"{word}" as an attribute. Other pages use the boxes\' positions for that.'
            )
        )


def sampling(course: Course) -> str:
    """Says so if the step trained on a sample."""
    return f"The study is sampled to {MOST_ROWS:,} boxes or photos." if course.sampled else ""
