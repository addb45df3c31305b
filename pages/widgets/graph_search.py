"""A scene graph: drawn, grounded in one photo factor by factor, and ranked over all test photos."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from composite_core.composites import STRATEGIES
from composite_core.features.photos import Photo
from composite_core.localization.graphs import Graph
from composite_core.plots import style
from composite_core.plots.scene_graph import graph_dot, node_colour
from composite_core.study.search.finding import Search
from pages.widgets import found_photos
from pages.widgets.found_photos import picture, searching
from pages.widgets.galleries import Box, photo_grid
from pages.widgets.search_box import ask, ask_own_graph, own_graph
from pages.widgets.text import legend

PER_PAGE = 8
_ACROSS = 4
_POLICIES = {"recommended": "Chosen", "independent": "All independent", "joint": "All joint"}


def graph_search(search: Search, graph: Graph) -> None:
    if not search.has_boxes:
        st.info("A scene graph needs boxes, and this study has none. Search for one phrase.")
        return
    with st.container(horizontal=True, gap="medium"):
        own = found_photos.wants_own_photo(search)
        policy = st.segmented_control(
            "Strategy for each phrase",
            list(_POLICIES),
            default="recommended",
            required=True,
            format_func=_POLICIES.__getitem__,
            key="policy",
            help="A phrase with too few examples always uses its parts.",
        )
    if own:
        if upload := found_photos.uploaded_photo():
            _grounded(search, graph, upload, policy)
        return
    image = st.query_params.get("photo", "")
    if image not in search.photos:
        image = _ranking(search, graph, policy)[0]["image"]
    _grounded(search, graph, image, policy)
    _ranked_photos(search, graph, _ranking(search, graph, policy), image)


def _ranking(search: Search, graph: Graph, policy: str) -> list[dict[str, Any]]:
    with searching():
        return search.rank(graph, policy)


def _grounded(search: Search, graph: Graph, photo: str | Photo, policy: str) -> None:
    with searching():
        grounding = search.ground(graph, photo, policy)
    boxes = _boxes(grounding)
    is_own = photo == st.query_params.get("photo") and own_graph(search, graph.text)
    left, right = st.columns([5, 4], gap="medium")
    with left, st.container(key="grounded"):
        if isinstance(photo, str) and is_own:
            truth = search.own_graphs[photo][1].tolist()
            boxes = [Box(box, style.TRUE, dashed=True) for box in truth] + boxes
        photo_grid([picture(search, photo, boxes)], 2000)
        if is_own:
            legend({"true box, dashed": style.TRUE})
        elif photo in search.graph_photos:
            st.button("Use this photo's own graph", on_click=ask_own_graph, args=[search, photo])
    with right:
        ink = "#ECECF1" if st.context.theme.type == "dark" else "#1F2128"
        st.graphviz_chart(graph_dot(graph, ink), alt="The query as a graph")
    with st.expander("Each factor's strategy and probability", expanded=True):
        st.dataframe(_factor_table(graph, grounding), hide_index=True, column_config=_COLUMNS)


_COLUMNS = {
    "Probability": st.column_config.ProgressColumn(
        format="%.1f%%",
        min_value=0,
        max_value=100,
        help="What the phrase's detectors make of that box, or how well two boxes fit a relation.",
    )
}


def _factor_table(graph: Graph, grounding: dict[str, Any]) -> pd.DataFrame:
    names = graph.names
    rows = []
    for position, node in enumerate(grounding["objects"]):
        rows.append((node["name"], "the object alone", "", node["probability"]))
        rows += [
            (node["name"], one["phrase"], STRATEGIES[one["strategy"]].label, one["probability"])
            for one in grounding["factors"]
            if one["object"] == position
        ]
    rows += [
        (
            names[one["subject"]],
            f"{one['predicate']} {names[one['object']]}",
            "layout",
            one["probability"],
        )
        for one in grounding["relations"]
    ]
    table = pd.DataFrame(rows, columns=["Box", "Factor", "Strategy", "Probability"])
    return table.assign(Probability=100 * table["Probability"]).drop_duplicates()


def _boxes(grounding: dict[str, Any], labelled: bool = True) -> list[Box]:
    boxes = [
        Box(one["box"], node_colour(position), one["name"] if labelled else "")
        for position, one in enumerate(grounding["objects"])
    ]
    links = [
        replace(boxes[one["subject"]], label="", link_to=boxes[one["object"]].corners)
        for one in grounding["relations"]
    ]
    return links + boxes


def _ranked_photos(search: Search, graph: Graph, ranking: list[dict[str, Any]], shown: str) -> None:
    st.header("All test photos, best match first", anchor=False)
    places = {one["image"]: place for place, one in enumerate(ranking, start=1)}
    if shown in places:
        st.caption(f"The photo above is number {places[shown]:,} of {len(ranking):,}.")
    page = found_photos.one_page(ranking, PER_PAGE, graph.text)
    for start in range(0, len(page), _ACROSS):
        for column, one in zip(st.columns(_ACROSS), page[start:], strict=False):
            image = one["image"]
            held = f"Labelled with {search.labelled(graph, image)} of {len(graph.phrases)} phrases"
            with column:
                photo_grid([picture(search, image, _boxes(one, labelled=False), held)], 2000)
                st.button(
                    f"Show no. {places[image]:,} above",
                    on_click=ask,
                    args=[st.session_state["query"], image],
                    disabled=image == shown,
                    type="tertiary",
                )
