"""The query, which is kept in the URL as `q`, and the photo that a graph is shown in, `photo`."""

import random
from functools import lru_cache

import streamlit as st

from composite_core import Study
from composite_core.composites import Composite
from composite_core.localization.graphs import Graph
from composite_core.localization.phrases import MAX_CHARACTERS
from composite_core.study.runs import Run
from composite_core.study.search.finding import Search
from pages.widgets import state
from pages.widgets.text import plain

_LISTED_WORDS = 300


def current_search() -> Search:
    study = state.current_study()
    return _search(study, study.edits, state.current_run())


@lru_cache(maxsize=4)
def _search(study: Study, edits: tuple[int, ...], run: Run) -> Search:
    return Search(study, run)


def search_box(search: Search) -> str:
    """Without a query in the URL, it opens on the phrase that other pages were showing."""
    followed = Composite.from_key(st.query_params.get("composite", ""))
    st.session_state["query"] = st.query_params.get("q", followed.phrase)[:MAX_CHARACTERS]
    row = st.container(horizontal=True, vertical_alignment="bottom")
    text = row.text_input(
        "Phrase or scene graph" if search.has_boxes else "Phrase",
        key="query",
        type="search",
        placeholder=f"For example: {search.examples[0]}",
        on_change=lambda: ask(st.session_state["query"]),
    ).strip()
    if search.graph_photos:
        row.button(
            "A test photo's graph",
            on_click=lambda: ask_own_graph(search, random.choice(search.graph_photos)),
            icon=":material/shuffle:",
            help="Take the labels of a random test photo as the query.",
        )
    words = row.popover("Words", key="words", on_change="rerun")
    if words.open:
        with words:
            _words(search)
    if not text:
        st.write("Type a phrase and press Enter, or try one of these.")
        with st.container(horizontal=True):
            for example in search.examples:
                st.button(plain(example), on_click=ask, args=[example], icon=":material/search:")
    return text


def ask(text: str, photo: str = "") -> None:
    kept = state.kept(q=text)
    st.query_params.from_dict(kept | {"photo": photo} if photo else kept)


def ask_own_graph(search: Search, image: str) -> None:
    ask(search.own_graphs[image][0].text, image)


def own_graph(search: Search, text: str) -> Graph | None:
    """The graph of the photo in the URL, as long as the query is still its text."""
    image = st.query_params.get("photo")
    if image and image in search.graph_photos and search.own_graphs[image][0].text == text:
        return search.own_graphs[image][0]
    return None


def _words(search: Search) -> None:
    words = search.vocabulary
    st.write(
        "Attributes go before their object, and a relation between two objects. "
        "Semicolons join phrases into a scene graph."
    )
    kinds = {
        "Objects": words.objects,
        "Attributes": words.attributes,
        "Relations": words.predicates,
    }
    for kind, names in kinds.items():
        if names:
            more = len(names) - _LISTED_WORDS
            rest = f", and {more:,} more" if more > 0 else ""
            st.caption(f"**{kind}:** {plain(', '.join(names[:_LISTED_WORDS]))}{rest}")
