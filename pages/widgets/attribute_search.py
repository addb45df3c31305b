"""A query of several attributes. The URL holds it as `words`, and its merge rule as `rule`."""

from functools import lru_cache, partial
from typing import Any

import pandas as pd
import streamlit as st

from composite_core import CompositeError, Study
from composite_core.composites import Composite
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.localization.phrases import Vocabulary
from composite_core.plots import queries as plots
from composite_core.plots import style
from composite_core.plots.query_experiments import POLICIES
from composite_core.study.queries.asking import ask, suggestions
from composite_core.study.queries.options import DEFAULT_RULE, RULES, combination_name
from composite_core.study.queries.words import MAX_ATTRIBUTES
from pages.widgets import state
from pages.widgets.access import problem
from pages.widgets.charts import chart
from pages.widgets.found_photos import heading
from pages.widgets.galleries import crop_gallery
from pages.widgets.tabs import lazy_tabs
from pages.widgets.text import plain

Answer = dict[str, Any]
_MODES = {"phrase": "A phrase", "attributes": "Several attributes"}
_OUTCOMES = {
    "right": ("✓ right", style.RIGHT),
    "wrong": ("✗ wrong", style.WRONG),
    "unknown": ("? not labelled", style.NEUTRAL),
}
_WAITING = "Training this query's detectors. A study's first query also learns when to merge."


def wants_attributes(vocabulary: Vocabulary) -> bool:
    """Draws the switch between the two kinds of search, if the study has attributes enough."""
    if len(vocabulary.attributes) < 2:
        return False

    def changed() -> None:
        wanted = st.session_state["find.mode"] == "attributes"
        st.query_params.from_dict(state.kept(mode="attributes") if wanted else state.kept())

    wanted = st.query_params.get("mode") == "attributes"
    st.session_state["find.mode"] = "attributes" if wanted else "phrase"
    st.segmented_control(
        "Search for",
        list(_MODES),
        required=True,
        format_func=_MODES.__getitem__,
        key="find.mode",
        on_change=changed,
        label_visibility="collapsed",
    )
    return wanted


def attribute_search(study: Study, vocabulary: Vocabulary) -> None:
    query, rule = _controls(vocabulary)
    if len(query.attributes) < 2:
        _invite(study, query)
        return
    try:
        with st.spinner(_WAITING, show_time=True):
            answer = _answer(study, study.edits, query, rule)
    except CompositeError as error:
        st.warning(problem(error))
        return
    st.markdown(f"**{plain(answer['sentence'])}**")
    for note in answer["notes"]:
        st.info(plain(note))
    tabs = {"Step by step": _steps, "Every combination": _combinations, "Map": _map}
    lazy_tabs({"Best matches": partial(_matches, study), **tabs}, answer)


@lru_cache(maxsize=32)
def _answer(study: Study, edits: tuple[int, ...], query: Composite, rule: str) -> Answer:
    return ask(study, query, rule)


@lru_cache(maxsize=4)
def _suggestions(study: Study, edits: tuple[int, ...]) -> list[Composite]:
    return suggestions(study)


def _keep(query: Composite) -> None:
    st.query_params["words"] = query.key


def _controls(vocabulary: Vocabulary) -> tuple[Composite, str]:
    def changed() -> None:
        own = st.session_state
        _keep(Composite(own["query.object"] or "", tuple(own["query.attributes"])))

    asked = Composite.from_key(st.query_params.get("words", ""))
    known = [word for word in dict.fromkeys(asked.attributes) if word in vocabulary.attributes]
    object = asked.object if asked.object in vocabulary.objects else ""
    query = Composite(object, tuple(known[:MAX_ATTRIBUTES]))
    if query != asked:
        st.warning(
            "The link's query had words that are unknown, repeated or too many. These remain."
        )
    st.session_state["query.attributes"] = list(query.attributes)
    st.session_state["query.object"] = query.object or None
    words, objects, rules = st.columns([5, 2, 2])
    words.multiselect(
        "Attributes",
        vocabulary.attributes,
        key="query.attributes",
        on_change=changed,
        max_selections=MAX_ATTRIBUTES,
        wrap=True,
        placeholder=f"Choose 2 to {MAX_ATTRIBUTES}",
    )
    objects.selectbox(
        "Object", vocabulary.objects, None, key="query.object", on_change=changed, placeholder="Any"
    )
    rule = state.url_value("rule", list(RULES), DEFAULT_RULE, 'There is no rule "{}".')
    about = "\n\n".join(f"**{POLICIES[name][0]}.** {text}" for name, text in RULES.items())
    with rules:
        state.url_select("Merge by", "rule", list(RULES), lambda r: POLICIES[r][0], help=about)
    state.show_notices()
    return query, rule


def _invite(study: Study, query: Composite) -> None:
    if query.attributes:
        st.write("Add at least one more attribute.")
        return
    examples = _suggestions(study, study.edits)
    invitation = "Choose two or more attributes, to see which of them should share a detector"
    st.write(invitation + (", or try one of these." if examples else "."))
    with st.container(horizontal=True):
        for one in examples:
            label = plain(", ".join(one.attributes))
            st.button(label, on_click=_keep, args=[one], icon=":material/search:")


def _matches(study: Study, answer: Answer) -> None:
    ranked = "photos" if answer["task"] == "image_attribute" else "labelled boxes"
    st.caption(
        f"The test split's {ranked}, best first. Labelled with all of these words: "
        f"{answer['test_instances']:,}."
    )
    rankings = answer["rankings"]
    columns = st.columns(len(plots.RANKINGS), gap="large")
    for column, (name, (label, colour)) in zip(columns, plots.RANKINGS.items(), strict=True):
        with column:
            st.html(heading(label, colour, _standing(rankings, name)))
            if name in rankings and rankings[name]["matches"]:
                crops = _crops(rankings[name]["matches"])
                crop_gallery(study.name, crops, f"matches-{name}", tile=80)


def _standing(rankings: Answer, name: str) -> str:
    if name not in rankings:
        return "Too few training photos for one detector."
    own = rankings[name]
    detectors = len(own["components"])
    said = [f"{detectors} detectors" if detectors > 1 else "1 detector"]
    return " · ".join(said if own["test_ap"] is None else [*said, f"test AP {own['test_ap']:.3f}"])


def _crops(matches: list[Answer]) -> pd.DataFrame:
    rows = [(one["image"], *one["box"], *_OUTCOMES[one["outcome"]]) for one in matches]
    return pd.DataFrame(rows, columns=["image", *BOX_COLUMNS, "caption", "colour"])


def _steps(answer: Answer) -> None:
    if not answer["steps"]:
        st.write("No steps were taken. The published rule always merges pair by pair: try that.")
        return
    st.caption(_about_gain(answer["rule"], answer["threshold"]))
    chart(plots.merge_tree_figure(answer["steps"]), "merges")
    rows = [
        (
            number,
            combination_name([one["first"], one["second"]]),
            one["photos"],
            f"{one['gain']:+.4f}" if one["photos"] else "no examples",
            "merged" if one["chosen"] else "",
        )
        for number, step in enumerate(answer["steps"], start=1)
        for one in step["merges"]
    ]
    columns = ["Step", "Pair", "Training photos", "Gain", "Outcome"]
    st.dataframe(pd.DataFrame(rows, columns=columns), hide_index=True)


def _about_gain(rule: str, threshold: float | None) -> str:
    if rule == "learnt":
        meaning = (
            "A gain is the rise in AP that a merge is predicted to give, less a safety margin."
        )
    else:
        meaning = "A gain is how far the merged examples lie from each part's, less their spread."
    if threshold is None:
        return f"{meaning} In validation no threshold beat merging nothing, so nothing is merged."
    return f"{meaning} Each step takes the largest above {threshold:.3g} that has photos enough."


def _combinations(answer: Answer) -> None:
    if not answer["combinations"]:
        st.write("No training example has all of these words, so nothing can be validated.")
        return
    st.caption(
        "Each point is one way to share out the words. If learnability told which is best, the "
        "points would rise to the right."
    )
    chart(plots.combinations_figure(answer["combinations"], answer["rankings"]), "combinations")


def _map(answer: Answer) -> None:
    if not answer["map"]:
        st.write("These words have no training examples to map. Try others.")
        return
    st.caption(
        "A sample of each component's training examples, laid out by PCA. Large marks are their "
        "means. A merge is easier to learn where its examples gather apart from the others."
    )
    chart(plots.component_map_figure(answer["map"]), "components")
