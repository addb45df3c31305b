"""One photo, scored by a product of two detectors or by one."""

import pandas as pd
import streamlit as st

from composite_core.composites import Composite
from composite_core.datasets.labels import NO, YES
from composite_core.plots import style
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.rows import JOINT, words_of
from composite_core.study.teaching.two_ways import TwoWays
from pages.lesson import stage
from pages.widgets.galleries import Box, photo, photo_grid
from pages.widgets.text import card, plain

_TRUTH = {YES: "yes", NO: "no"}

_IDEA = (
    "A **detector** looks at a box in a photo, and gives the probability that some words fit "
    "it. For a phrase you can multiply **independent** detectors, one per word, or train one "
    "**joint** detector for the whole phrase."
)


def show(course: Course) -> None:
    composite = stage.introduce(course, _IDEA)
    stage.half(composite)
    _scores(course, composite, stage.exhibit(course, TwoWays, composite))
    st.caption(
        "None of these detectors trained on what is shown. Steps 1 to 4 and the end take ten "
        "minutes; the rest are optional."
    )


@st.fragment
def _scores(course: Course, composite: Composite, found: TwoWays) -> None:
    left, right = st.columns([4, 5])
    strategy = right.segmented_control(
        "Find it with",
        ["independent", "joint"],
        default="independent",
        required=True,
        format_func=str.capitalize,
        key="lesson-strategy",
    )
    colour, factors = style.colour_of(strategy), found.factors(strategy)
    scores, letters = factors.prod(axis=0), list("ABCD"[: len(found.boxes)])
    boxes = [
        Box(corners, colour if score == scores.max() else style.TRUE, f"{letter}: {score:.0%}")
        for letter, corners, score in zip(letters, found.boxes, scores, strict=True)
    ]
    with left:
        _photos(course, course.workspace.dataset.images["id"].iloc[found.image], boxes)
    thing, word, phrase = (f'"{part.phrase}"' for part in words_of(composite))
    columns = {phrase: scores}
    lesson = f"One look to learn, but only the examples of {phrase} to learn it from."
    if strategy == "independent":
        columns = {thing: factors[0], f"× {word}": factors[1], "= product": scores}
        lesson = f"Each word has more examples, but {word} must cover its look on every object."
    table = pd.DataFrame(columns, letters).map("{:.0%}".format).rename(columns=plain)
    table["True?"] = [_TRUTH.get(label, "unknown") for label in found.labels[JOINT]]
    with right:
        st.table(table, border="horizontal")
    card(lesson, colour)


def _photos(course: Course, images: pd.Series, boxes: list[Box]) -> None:
    """`images` has each box's photo: one for all, or one each where whole photos are ranked."""
    within: dict[str, list[Box]] = {}
    for image, box in zip(images, boxes, strict=True):
        within.setdefault(image, []).append(box)
    photos = [photo(course.study.name, image, own) for image, own in within.items()]
    photo_grid(photos, 150 if len(photos) > 1 else 1000)
