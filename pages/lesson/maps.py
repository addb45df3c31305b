"""One set of examples under several t-SNE settings, beside its true distances."""

from functools import lru_cache

import streamlit as st

from composite_core.composites import Composite
from composite_core.plots.examples import distance_histograms
from composite_core.plots.teaching import maps_by_seed
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.many_maps import PERPLEXITIES, ManyMaps
from pages.lesson import stage
from pages.widgets import charts
from pages.widgets.player import Reel, Scene, Slider, play

_IDEA = (
    "These t-SNE maps all show the same examples. **Perplexity** is roughly how many "
    "neighbours each point attends to, and the **seed** is chance. Islands, gaps and sizes "
    "can change with both, while the examples never do."
)


def show(course: Course) -> None:
    composite = stage.introduce(course, _IDEA)
    found = stage.exhibit(course, ManyMaps, composite)
    names = course.examples(composite).phrases
    left, right = st.columns([5, 2], gap="medium")
    with left:
        play(_reel(course, composite))
    with right:
        st.markdown("**True distances**, which no setting moves")
        figure = distance_histograms(found.distances([*names]), names)
        charts.chart(figure.update_xaxes(title="Distance"), "distances")
        st.caption("A set that lies further left is less varied, however large it looks on a map.")
    st.caption(
        f'A sample of {len(found.part):,} examples. "Keeps" is the share of an example\'s true '
        "nearest neighbours that are its nearest on the map too. These maps start from a PCA "
        "layout, which tames the seed."
    )


@lru_cache(maxsize=stage.REELS)
def _reel(course: Course, composite: Composite) -> Reel:
    found, names = stage.exhibit(course, ManyMaps, composite), course.examples(composite).phrases

    def scene(row: int) -> Scene:
        return Scene([maps_by_seed(found.points[row], found.kept[row], found.part, names)])

    return Reel.of([Slider("Perplexity", [*map(str, PERPLEXITIES)])], scene, {"maps": 1})
