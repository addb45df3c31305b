"""The map of a composite's examples, beside the crops that are selected on it."""

from dataclasses import dataclass
from functools import lru_cache

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from composite_core.composites import Composite
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.embedding import MAP_METHODS, SETTING_RANGES, MapSettings
from composite_core.plots import examples as plots
from composite_core.plots import style
from composite_core.selection.statistics import SAMPLE_LIMIT
from composite_core.storage.cache import digest
from composite_core.study.runs import Results
from composite_core.study.views import mapping
from composite_core.study.views.exploring import Examples
from pages.widgets import ahead, state, text
from pages.widgets.charts import chart, selecting_chart
from pages.widgets.galleries import crop_gallery
from pages.widgets.picker import following
from pages.widgets.thumbnails import thumbnail_urls

_CROPS = 100
_CONTROLS = {
    "umap": {"neighbours": "Neighbours", "min_distance": "Least distance", "seed": "Seed"},
    "tsne": {"perplexity": "Perplexity", "seed": "Seed"},
    "pca": {},
}


@dataclass(frozen=True)
class _Drawn:
    """A map's figures and points, with the sentences that go under them."""

    map: go.Figure
    histograms: go.Figure
    points: pd.DataFrame
    colours: dict[str, str]
    about_map: str
    about_histograms: str


def examples(results: Results, composite: Composite) -> None:
    study = state.current_study()
    found = Examples(study.workspace(results.run.settings), results.task, composite)
    with st.container(horizontal=True, vertical_alignment="center"):
        settings = _settings()
        pictures = st.toggle("Thumbnails", key="map_pictures", persist_state="session")
    with st.spinner(_waiting(settings), show_time=True):
        drawn = _drawn(study.name, found, settings, pictures)
    _explore(study.name, drawn, digest(str(results.folder), composite.key, settings, pictures))
    ahead.prepare_map(results, following(results, composite))


@lru_cache(maxsize=16)
def _drawn(study: str, found: Examples, settings: MapSettings, pictures: bool) -> _Drawn:
    made = mapping.get_map(study, found, settings)
    names = found.phrases
    shown = plots.spaced_out(made.points) if pictures else made.points
    if pictures:
        urls = thumbnail_urls(study, shown["image"], shown[BOX_COLUMNS].to_numpy(), 96)
        figure = plots.thumbnail_map(shown, urls, names)
    else:
        figure = plots.example_map(shown, names)
    here, known = ((rows["part"] == "joint").sum() for rows in (shown, found.distinct))
    own = f"all {known:,}" if here == known else f"{here:,} of {known:,}"
    sampled = found.everything["part"].value_counts().max() > SAMPLE_LIMIT
    return _Drawn(
        figure,
        plots.distance_histograms(made.distances, names),
        made.points.assign(colour=made.points["part"].map(style.PART_COLOURS)),
        {words: style.PART_COLOURS[part] for part, words in names.items()},
        f"{len(shown):,} of {len(found.distinct):,} training examples, with {own} of the phrase's "
        f"own. Those that look alike lie close: this {MAP_METHODS[settings.method]} map keeps "
        f"{made.kept:.0%} of each one's true nearest neighbours.",
        "A set that lies further left has fewer looks to learn."
        + f" Larger sets are sampled to {SAMPLE_LIMIT:,}." * bool(sampled),
    )


@st.fragment
def _explore(study: str, drawn: _Drawn, key: str) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        selected = selecting_chart(drawn.map, f"map.{key}")
        st.caption(drawn.about_map)
    with right:
        _crops(study, drawn.points, selected, key)
        st.markdown("**True distances**, since maps distort spread")
        chart(drawn.histograms, "distances")
        text.legend(drawn.colours)
        st.caption(drawn.about_histograms)


def _settings() -> MapSettings:
    st.session_state.setdefault(ahead.MAP_METHOD, mapping.quick_method())
    st.segmented_control(
        "Kind of map",
        list(MAP_METHODS),
        format_func=MAP_METHODS.__getitem__,
        required=True,
        key=ahead.MAP_METHOD,
        persist_state="session",
        label_visibility="collapsed",
    )
    method = st.session_state[ahead.MAP_METHOD]
    with st.popover("Settings", disabled=not _CONTROLS[method]):
        chosen = {
            name: st.number_input(
                label,
                *SETTING_RANGES[name],
                getattr(MapSettings, name),
                key=f"map_{name}",
                persist_state="session",
            )
            for name, label in _CONTROLS[method].items()
        }
    return MapSettings(method, **chosen)


def _waiting(settings: MapSettings) -> str:
    if settings.method == "umap" and mapping.quick_method() != "umap":
        return "UMAP is starting, which takes about a minute the first time. t-SNE is ready now."
    return "Drawing the map. If the cache was cleared, features are computed again first."


def _crops(study: str, points: pd.DataFrame, selected: list[str], key: str) -> None:
    if selected:
        st.markdown(f"**{len(selected):,} selected.** Double-click the map to clear.")
        rows = points[points["id"].isin(selected)][::-1]
    else:
        st.markdown("**The phrase's examples.** Click a point, or draw round some, to see others.")
        rows = points[points["part"] == "joint"].drop(columns="caption")
    with st.container(height=290 if len(rows) > 10 else "content", border=False):
        crop_gallery(study, rows, f"crops.{key}", per_page=_CROPS, tile=76)
