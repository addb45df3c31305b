"""Copied examples beside as many new ones."""

from functools import lru_cache

import streamlit as st

from composite_core.composites import Composite
from composite_core.plots import style
from composite_core.plots.teaching import copies_and_new
from composite_core.plots.wording import signed
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.retraining import DRAWS, Copies
from pages.lesson import stage
from pages.widgets.player import Reel, Scene, Slider, play
from pages.widgets.text import card_html

_IDEA = (
    "If joint needs examples, why not just count them? Start from a few, and multiply them: "
    "by copying, or by adding new ones. The count cannot tell the two apart. **Entropy** can: "
    "it measures how far each example lies from its nearest neighbour."
)


def show(course: Course) -> None:
    composite = stage.introduce(course, _IDEA)
    stage.half(composite)
    play(_reel(course, composite))
    st.caption(
        f"Means over {DRAWS} random starts. Copies give the same examples more weight, which can "
        f"move the score, but show no new look. {stage.AP} {stage.sampling(course)}"
    )


@lru_cache(maxsize=stage.REELS)
def _reel(course: Course, composite: Composite) -> Reel:
    found = stage.exhibit(course, Copies, composite)

    def scene(here: int) -> Scene:
        copied, new = found.ap[:, here] - found.ap[:, 0]
        grown = (
            f"From {found.counts[0]:,} examples to {found.counts[here]:,}, copies change the "
            f"score by {signed(copied)}, and new examples by {signed(new)}."
        )
        sentence = grown if here else f"Both start from {found.counts[0]:,} examples."
        figure = copies_and_new(found.counts, found.entropy, found.ap, here + 1)
        return Scene([figure], card_html(sentence, style.JOINT))

    times = [f"×{here + 1}" for here in range(len(found.counts))]
    return Reel.of([Slider("Multiply the examples by", times, 1)], scene, {"copies": 1})
