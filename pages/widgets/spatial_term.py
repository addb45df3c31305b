"""Where a triplet's object tends to lie around its subject, with the real pairs."""

import streamlit as st

from composite_core.composites import Composite
from composite_core.plots import examples as plots
from composite_core.plots import style
from composite_core.storage.cache import digest
from composite_core.study.runs import Results
from composite_core.study.views.placement import placement
from pages.widgets import state, text
from pages.widgets.charts import selecting_chart
from pages.widgets.galleries import Box, photo, photo_grid

_PHOTOS = 6


def spatial_term(results: Results, triplet: Composite) -> None:
    study = state.current_study()
    found = placement(study.workspace(results.run.settings), triplet)
    pairs = found.pairs
    left, right = st.columns([3, 2], gap="medium")
    with left:
        names = {True: triplet.phrase, False: f'other pairs with "{triplet.predicate}"'}
        figure = plots.spatial_term(found.density, pairs, names)
        key = f"position.{digest(study.name, triplet.key)}"
        selected = selecting_chart(figure, key)
        st.caption(
            text.plain(
                f"Each point is the centre of an object, seen from its subject: {len(pairs):,} of "
                f"{found.total:,} "
                f'training pairs. The shading is where "{triplet.predicate}" has learnt to expect '
                "it. It also weighs the two sizes, which this picture leaves out."
            )
        )
    rows = pairs[pairs["id"].isin(selected) if selected else pairs["own"]]
    with right:
        which = "selected pairs" if selected else "pairs. Click or draw round others"
        st.markdown(f"**{min(_PHOTOS, len(rows))} of {len(rows):,}** {which}.")
        photos = [
            photo(
                study.name,
                pair.image,
                [
                    Box(pair.subject_box, style.TRUE, dashed=True, link_to=pair.object_box),
                    Box(pair.object_box, style.TRUE, dashed=True),
                ],
                pair.caption,
            )
            for pair in rows.head(_PHOTOS).itertuples()
        ]
        photo_grid(photos, 170)
        st.caption("Each line runs from the subject to a dot on the object.")
