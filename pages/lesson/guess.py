"""Two phrases, of which one wants a joint detector. The session keeps the score."""

import pandas as pd
import streamlit as st

from composite_core.composites import Composite
from composite_core.embedding import MapSettings
from composite_core.errors import InputError
from composite_core.plots import style
from composite_core.plots.examples import example_map
from composite_core.plots.wording import signed
from composite_core.selection.verdicts import JOINT
from composite_core.study.teaching.course import Course
from composite_core.study.views import mapping
from composite_core.study.views.sentences import verdict_sentence
from pages.lesson import stage
from pages.widgets import charts
from pages.widgets.galleries import crop_gallery
from pages.widgets.text import card, plain

_MAP = MapSettings("tsne")
_CROPS = 4
_SHOWN = {
    "joint": "The phrase",
    "attribute": "Its attribute elsewhere",
    "subject": "Its subject elsewhere",
}


def show(course: Course) -> None:
    if not course.rounds:
        raise InputError(
            "This study has no clear pair to guess between: that takes one phrase where joint "
            "clearly wins, and one where it clearly loses. That is a finding too."
        )
    word, elsewhere = ("attribute", "on other objects")
    if course.results.task.triplets:
        word, elsewhere = ("subject", "in other photos")
    st.write(
        "Which phrase wants a joint detector? On a **map**, examples that look alike lie close. "
        f"A hint: does the {word} look the same here as {elsewhere}?"
    )
    game = st.session_state.setdefault(f"lesson.game.{course.run.folder}", {"round": 0, "won": []})
    pair = course.rounds[game["round"]]
    for column, row in zip(st.columns(2, gap="large"), pair, strict=True):
        with column:
            _evidence(course, row)
    _guess(course, game, pair)


def _evidence(course: Course, row: pd.Series) -> None:
    examples = course.examples(Composite.from_key(str(row.name)))
    st.markdown(f"**{plain(row['phrase'])}**, {row['examples']:,} examples")
    with st.spinner(stage.WAITING, show_time=True):
        points = mapping.get_map(course.study.name, examples, _MAP).points
    names = examples.phrases
    crops = points.drop(columns="caption").groupby("part")
    for part, caption in _SHOWN.items():
        if part in crops.groups:
            with st.container(gap=None):
                st.caption(caption)
                own = crops.get_group(part).head(_CROPS)
                crop_gallery(course.study.name, own, f"crops.{part}.{row.name}", tile=62)
    charts.chart(example_map(points, names).update_layout(height=230), f"map.{row.name}")


@st.fragment
def _guess(course: Course, game: dict, pair: tuple[pd.Series, pd.Series]) -> None:
    won, number, rounds = game["won"], game["round"] + 1, len(course.rounds)
    revealed = len(won) == number
    # The outcome comes first, since the two verdicts may reach past a projector's edge.
    first, second = st.container(), st.container()
    choices, standing = (second, first) if revealed else (first, second)
    for side, (column, row) in enumerate(zip(choices.columns(2, gap="large"), pair, strict=True)):
        with column:
            if revealed:
                tested = pd.notna(row["test"])
                test = f"On the test photos it was {signed(row['test'])}." if tested else None
                card(verdict_sentence(row), style.VERDICT_COLOURS[row["verdict"]], test)
            else:
                label, right = plain(f'"{row["phrase"]}" wants one'), row["verdict"] == JOINT
                key = f"lesson-guess-{side}"
                st.button(label, key, on_click=_answer, args=[game, right], width="stretch")
    with standing.container(horizontal=True, vertical_alignment="center"):
        outcome = ("**Right.** " if won[-1] else "**Not this time.** ") if revealed else ""
        score = f" Your score: {sum(won)} of {len(won)}." if won else ""
        st.markdown(f"{outcome}Round {number} of {rounds}.{score}", width="content")
        if revealed and st.button("Another pair" if number < rounds else "Play again"):
            game.update({"round": number} if number < rounds else {"round": 0, "won": []})
            st.rerun()


def _answer(game: dict, right: bool) -> None:
    """A double click counts once."""
    game["won"][game["round"] :] = [right]
