"""The order of the steps, and the way from one to the next. The URL holds the step."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from composite_core import CompositeError, Study
from composite_core.errors import InputError
from composite_core.sharing.mode import is_shared
from composite_core.study.study import DEMO
from composite_core.study.teaching.course import Course
from pages.lesson import (
    calibration,
    choice,
    copies,
    guess,
    learning_curves,
    maps,
    merging,
    real_photos,
    sandbox,
    two_ways,
)
from pages.widgets import access, state


@dataclass(frozen=True)
class Step:
    title: str
    show: Callable[[Course], None]


_END = "end"
STEPS = {
    "1": Step("Two ways to find a phrase", two_ways.show),
    "2": Step("Guess, then reveal", guess.show),
    "3": Step("A sandbox in two dimensions", sandbox.show),
    "4": Step("Take the examples away", learning_curves.show),
    "5": Step("Why counting is not enough", copies.show),
    "6": Step("Why calibration matters", calibration.show),
    "7": Step("How maps mislead", maps.show),
    "8": Step("From statistics to a choice", choice.show),
    "9": Step("To merge or not", merging.show),
    _END: Step("What real photos showed", real_photos.show),
}
_LAST_OF_SHORT_LESSON = "4"
_PICKER = "lesson.step"


def picker() -> str:
    name = state.url_value("step", [*STEPS], "1", 'The lesson has no step "{}". Here is the first.')
    st.session_state[_PICKER] = name
    st.segmented_control(
        "Step",
        [*STEPS],
        format_func=str.capitalize,
        required=True,
        key=_PICKER,
        on_change=lambda: _open(st.session_state[_PICKER]),
        label_visibility="collapsed",
    )
    state.show_notices()
    return name


def buttons(name: str) -> None:
    names = [*STEPS]
    place = names.index(name)
    if place:
        st.button("Back", on_click=_open, args=[names[place - 1]])
    if name == _LAST_OF_SHORT_LESSON:
        _onward("Finish", _END, main=True)
        _onward("Go deeper", names[place + 1], main=False)
    elif name != _END:
        _onward("Next", names[place + 1], main=True)


@st.fragment
def show(course: Course, name: str) -> None:
    """In a fragment, so that another phrase redraws the step alone."""
    try:
        STEPS[name].show(course)
    except InputError as error:
        st.info(access.problem(error))
        _offer_demo(course, name)
    except CompositeError as error:
        st.error(access.problem(error))


def _offer_demo(course: Course, name: str) -> None:
    """For a step that this study cannot support. Visitors cannot add a study."""
    available = course.study.name != DEMO and (DEMO in Study.names() or not is_shared())
    if available and st.button("See this step on the demo"):
        Study(DEMO)  # This unpacks it, if it is missing.
        st.query_params.from_dict({"study": DEMO, "step": name})
        st.rerun()


def _onward(verb: str, name: str, main: bool) -> None:
    label = f"{verb}: {STEPS[name].title.lower()}"
    st.button(label, type="primary" if main else "secondary", on_click=_open, args=[name])


def _open(name: str) -> None:
    """Each step opens on the phrase that suits it."""
    st.query_params["step"] = name
    st.query_params.pop("phrase", None)
