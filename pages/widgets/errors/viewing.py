"""What the Errors page looks at. The URL holds all of it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import pandas as pd
import streamlit as st

from composite_core import Study
from composite_core.composites import STRATEGIES, Composite
from composite_core.errors import InputError
from composite_core.study.analysis import sentences
from composite_core.study.analysis.asking import Asker, composites_now, offered_now
from composite_core.study.analysis.predictions import prediction_records
from composite_core.study.analysis.view import View, words_of
from composite_core.study.views.findings import by_promise
from pages.widgets import state

FILTERS = ("outcome", "within", "photo", "crop")
"""The parameters that narrow one view, and mean nothing in another."""
_SCOPES = {"": "One phrase", "word": "One word", "study": "All phrases"}
_PHOTOS = {"": sentences.SPLIT_LABELS["validation"], "test": sentences.SPLIT_LABELS["test"]}


def view_picker(study: Study) -> Asker:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    imported = prediction_records(study)
    with row:
        st.title("Errors", anchor=False, width="content")
        number = state.current_run().number
        ours = sentences.model_label(number)
        name = choice(
            "Model", "model", ["", *imported], lambda one: one or ours, FILTERS, width=130
        )
        model = name or number
        task = imported[name]["task"] if name else state.current_task().name
        known = offered_now(study, model, task)
        if not known:
            raise InputError("Nothing is measured in this task yet. Run it on the Train page.")
        composites = composites_now(study, model, task)
        scope = choice("Errors of", "scope", list(_SCOPES), _SCOPES.__getitem__, FILTERS, width=140)
        key = _phrase_picker(composites) if not scope else ""
        word = _word_picker(composites) if scope == "word" else ""
        split = _split_picker(imported[name]["splits"] if name else ["validation", "test"])
        view = View(model, task, split, (), key, word)
        names = [name for name, own in known.items() if any(map(view.takes, own))]
        view = View(model, task, split, _strategy_picker(names), key, word)
    state.show_notices()
    return Asker(study, view)


def choice(
    label: str,
    name: str,
    options: Sequence[str],
    format_func: Callable[[str], str] = str,
    drops: Sequence[str] = (),
    **widget: Any,
) -> str:
    """A select box that the URL holds, hidden if there is no choice. The first is the default."""
    value = state.url_value(name, options, options[0], f'This view has no {name} "{{}}".')
    if len(options) > 1:
        state.url_select(label, name, options, format_func, drops, **widget)
    return value


def strategy_choice(view: View) -> str:
    """The one strategy whose crops are shown."""
    if st.query_params.get("strategy") not in view.strategies[1:]:
        st.query_params.pop("strategy", None)
    labels = {"": view.strategies[0]} | {name: name for name in view.strategies[1:]}
    return labels[
        choice(
            "Strategy",
            "strategy",
            list(labels),
            lambda one: STRATEGIES[labels[one]].label,
            width=130,
        )
    ]


def subset_picker(name: str, parts: Mapping[str, tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    """Pills with counts. `parts` gives a label and rows for each value in the URL, "" first."""
    asked = st.query_params.get(name, "")
    st.session_state[name] = asked if asked in parts else ""
    chosen = st.pills(
        "Show",
        list(parts),
        format_func=lambda one: f"{parts[one][0]} ({len(parts[one][1]):,})",
        required=True,
        key=name,
        on_change=lambda: set_filters(**{name: st.session_state[name]}),
        label_visibility="collapsed",
        wrap=True,
    )
    return parts[chosen or ""][1]


def set_filters(**values: str) -> None:
    """A blank value leaves the URL."""
    before = st.query_params.to_dict()
    after = {name: value for name, value in (before | values).items() if value}
    if after != before:
        st.query_params.from_dict(after)


def working() -> AbstractContextManager[object]:
    return st.spinner("Going through the detections. The first time takes longest.", show_time=True)


def _phrase_picker(composites: Mapping[str, Composite]) -> str:
    phrases = {key: one.phrase for key, one in composites.items()}
    promising = [
        key for key in by_promise(state.current_results().composites).index if key in phrases
    ]
    if st.query_params.get("model") and st.query_params.get("composite") not in phrases:
        st.query_params.pop("composite", None)
    return choice(
        "Phrase",
        "composite",
        list(dict.fromkeys([*promising, *phrases])),
        phrases.__getitem__,
        FILTERS,
    )


def _word_picker(composites: Mapping[str, Composite]) -> str:
    words = sorted({word for one in composites.values() for word in words_of(one)})
    return choice("Word", "word", words, str, FILTERS)


def _split_picker(splits: Sequence[str]) -> str:
    options = ["test" if split == "test" else "" for split in splits]
    help = "Training photos are scored out of fold, so fixing them does not tune to the test."
    st.session_state["photos"] = (
        st.query_params.get("photos") if st.query_params.get("photos") in options else options[0]
    )
    chosen = st.segmented_control(
        "Photos",
        options,
        format_func=lambda one: _PHOTOS[one].split()[0],
        required=True,
        key="photos",
        help=help,
        on_change=lambda: set_filters(
            **dict.fromkeys(FILTERS, ""), photos=st.session_state["photos"]
        ),
    )
    return chosen or "validation"


def _strategy_picker(names: Sequence[str]) -> tuple[str, ...]:
    usual = [name for name in names if name in ("independent", "joint")] or list(names[:1])
    chosen = [name for name in names if name in st.query_params.get("strategies", "").split(",")]
    st.session_state["strategies"] = chosen or usual
    if len(names) > 2:
        st.popover("Strategies").pills(
            "Side by side",
            names,
            selection_mode="multi",
            format_func=lambda name: STRATEGIES[name].label,
            key="strategies",
            on_change=lambda: set_filters(strategies=",".join(st.session_state["strategies"])),
        )
    return tuple(chosen or usual)
