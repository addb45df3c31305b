"""A data set at a glance: counts, boxes on sample photos, the long tail, and what was left out."""

from functools import lru_cache

import plotly.graph_objects as go
import streamlit as st

from composite_core import CompositeError
from composite_core.datasets.images import read_image
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.plots.long_tail import long_tail
from composite_core.sharing.mode import is_shared
from composite_core.study.managing.inventory import Inventory, Sample
from composite_core.study.managing.sources import in_users_terms
from pages.widgets import galleries
from pages.widgets.access import problem
from pages.widgets.charts import chart
from pages.widgets.text import plain

_SAMPLES, _BOXES, _LABELLED_BOXES, _REASONS = 4, 30, 8, 60
_COUNTS = {
    "images": "Photos",
    "regions": "Regions",
    "objects": "Object names",
    "attributes": "Attributes",
    "relations": "Relations",
}


def inventory(held: Inventory, minimum: int, study: str = "") -> None:
    """`minimum` is how many training photos make a phrase a composite. A dry run has no `study`."""
    counts = held.dataset.counts
    with st.container(horizontal=True, gap="large"):
        for name, label in _COUNTS.items():
            if counts[name]:
                st.metric(label, f"{counts[name]:,}", width="content")
        st.metric("Test photos", f"{held.test_photos:,}", width="content")
    _samples(held, study)
    if is_shared():  # The notices name the files that were read.
        _phrases(held, minimum)
        return
    left, right = st.columns(2, gap="large")
    with left:
        _phrases(held, minimum)
    with right:
        _notices(held)


@st.fragment
def _samples(held: Inventory, study: str) -> None:
    seed = st.session_state.get("data.samples", 0)
    try:
        pictures = _pictures(held, study, seed)
    except CompositeError as error:
        st.warning(problem(error))
        return
    if not pictures:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Do the labels fit the photos?**", width="content")
        st.button(
            "Show others",
            type="tertiary",
            icon=":material/refresh:",
            on_click=lambda: st.session_state.update({"data.samples": seed + 1}),
        )
    galleries.photo_grid(pictures, 160, fill=True)


@lru_cache(maxsize=3)
def _pictures(held: Inventory, study: str, seed: int) -> list[str]:
    return [_picture(sample, study) for sample in held.samples(_SAMPLES, seed)]


def _picture(sample: Sample, study: str) -> str:
    image, regions = sample.image, sample.regions[:_BOXES]
    pixels = None if study else read_image(image.path, at_least=400)
    scale = pixels.width / image.width if pixels else 1
    corners = regions[BOX_COLUMNS].to_numpy()
    whole = (corners == (0, 0, image.width, image.height)).all(axis=1)
    names = regions["object"] if len(regions) <= _LABELLED_BOXES else [""] * len(regions)
    boxes = [
        galleries.Box(box * scale, label=name)
        for box, name, skip in zip(corners, names, whole, strict=True)
        if not skip
    ]
    more = f"; and {len(sample.regions) - 3:,} more" * (len(sample.regions) > 3)
    caption = "; ".join(regions["phrase"][:3]) + more
    if pixels:
        return galleries.own_photo(pixels, boxes, caption)
    return galleries.photo(study, image.id, boxes, caption)


def _phrases(held: Inventory, minimum: int) -> None:
    if held.phrases.empty:
        st.markdown("**No phrases.** They take objects with attributes or relations.")
        return
    enough = (held.phrases >= minimum).sum()
    st.markdown(
        f"**{enough:,} of {len(held.phrases):,} phrases** have the {minimum} training photos "
        "that a joint detector needs."
    )
    chart(_long_tail(held, minimum), "long_tail")


@lru_cache(maxsize=3)
def _long_tail(held: Inventory, minimum: int) -> go.Figure:
    return long_tail(held.phrases, minimum)


def _notices(held: Inventory) -> None:
    notices = held.notices
    if notices.empty:
        st.markdown("**Nothing was skipped or changed.**")
        return
    skipped = notices.loc[notices["what"] == "skipped", ["images", "regions", "relations"]].sum()
    lost = [
        f"{count:,} {_COUNTS[name].lower().removesuffix('s' * int(count == 1))}"
        for name, count in skipped.items()
        if count
    ]
    changes = (notices["what"] == "changed").sum()
    st.markdown(f"**Skipped:** {', '.join(lost) or 'nothing'}. **Changes:** {changes or 'none'}.")
    with st.container(
        height=230 if len(held.reasons) > 3 else "content", border=False, gap="xsmall"
    ):
        for row in held.reasons[:_REASONS].to_dict("records"):
            more = f" And {row['count'] - 1:,} more like it." * (row["count"] > 1)
            st.caption(
                f"**{row['what'].capitalize()}:** "
                + plain(f"{row['where']}. {for_page(row['why'])}{more}")
            )
    st.download_button(
        "Download the full list",
        held.notices_csv,
        "skipped-and-changed.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )


def for_page(message: str) -> str:
    """A reader's message, with the page's fields in place of the command line's options."""
    for option, field in _FIELDS.items():
        message = message.replace(option, field)
    return in_users_terms(message)


_FIELDS = {
    "with --image-column, --object-column and --attribute-column": "under “Match the columns”",
    "with --attribute-column": "under “Match the columns”",
    "with --images": "under “Other files”",
}
