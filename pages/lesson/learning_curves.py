"""Both strategies' scores as a real phrase loses its examples."""

from functools import lru_cache

import streamlit as st

from composite_core.composites import Composite
from composite_core.plots import style
from composite_core.plots.teaching import learning_curves
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.retraining import DRAWS, LearningCurve
from pages.lesson import stage
from pages.widgets.player import Reel, Scene, Slider, play
from pages.widgets.text import card_html

_IDEA = (
    "Back to photos. A joint detector has only the phrase's own examples, while independent "
    "ones can learn each word elsewhere. Take the examples away, and see which suffers more."
)


def show(course: Course) -> None:
    composite = stage.introduce(course, _IDEA, course.close_call)
    stage.half(composite)
    play(_reel(course, composite))
    st.caption(
        f"Bands span {DRAWS} random choices of the examples to keep. Validated means scored on "
        f"training photos that the detectors did not see. {stage.AP} {stage.sampling(course)}"
    )


@lru_cache(maxsize=stage.REELS)
def _reel(course: Course, composite: Composite) -> Reel:
    curve = stage.exhibit(course, LearningCurve, composite)
    counts = [f"{count:,}" for count in curve.counts]

    def scene(here: int) -> Scene:
        independent, joint = curve.aps[here].mean(axis=0)
        card = card_html(
            f"With {counts[here]} examples, joint scores {joint:.2f} and independent "
            f"{independent:.2f}. {curve.sentence}",
            style.JOINT if joint > independent else style.INDEPENDENT,
        )
        return Scene([learning_curves(curve.counts, curve.aps, curve.crossing, here)], card)

    return Reel.of([Slider("Examples kept", counts, len(counts) - 1)], scene, {"curves": 1})
