"""What searches for phrases and for graphs both show: boxes, pages of photos and uploads."""

import base64
import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from html import escape

import streamlit as st

from composite_core.arrays import Floats
from composite_core.datasets.images import PHOTO_SUFFIXES, read_image
from composite_core.errors import InputError
from composite_core.features.photos import Photo
from composite_core.plots.heat import heat_overlay
from composite_core.sharing.mode import is_shared
from composite_core.study.search.finding import Search, keep_upload
from pages.widgets import galleries
from pages.widgets.access import problem
from pages.widgets.galleries import Box

MAX_UPLOAD_MB = 50


def searching() -> AbstractContextManager[object]:
    return st.spinner("Searching. What is not in the cache is made first.", show_time=True)


def percent(probability: float) -> str:
    if probability < 1e-4:
        return "under 0.01%"
    return f"{100 * probability:.1g}%" if probability < 0.01 else f"{probability:.0%}"


def picture(
    search: Search, photo: str | Photo, boxes: Sequence[Box], caption: str = "", overlay: str = ""
) -> str:
    """HTML of the test photo of that id, or of an upload."""
    if isinstance(photo, str):
        return galleries.photo(search.study.name, photo, boxes, caption, overlay)
    return galleries.own_photo(read_image(photo.path), boxes, caption, overlay)


def heat_picture(evidence: Floats) -> str:
    """A URL, for an `overlay`."""
    return f"data:image/png;base64,{base64.b64encode(heat_overlay(evidence)).decode()}"


def side_by_side(cells: Sequence[str], across: int) -> None:
    """Rows of so many pieces of HTML, as one element."""
    columns = f"grid-template-columns:repeat({across},minmax(0,1fr));column-gap:1rem"
    st.html(f'<div class="gallery" style="{columns}">{"".join(cells)}</div>')


def heading(title: str, colour: str, detail: str, mark: str = "") -> str:
    """HTML that heads a strategy's column."""
    return (
        f'<div style="border-top:3px solid {colour};padding-top:0.3rem"><strong>{escape(title)}'
        f"</strong>{escape(mark)}<br><small>{escape(detail)}</small></div>"
    )


def one_page[T](items: Sequence[T], size: int, key: str) -> Sequence[T]:
    pages = math.ceil(len(items) / size)
    page = st.pagination(pages, key=f"page.{key}.{pages}", max_visible_pages=5) if pages > 1 else 1
    return items[(page - 1) * size : page * size]


def wants_own_photo(search: Search) -> bool:
    """Draws the choice, where a photo from outside can be searched."""
    if is_shared() or not search.has_backbone:
        return False
    options = ["Test photos", "Your photo"]
    chosen = st.segmented_control(
        "Search in", options, default=options[0], required=True, key="source", persist_state="page"
    )
    return chosen == options[1]


def uploaded_photo() -> Photo | None:
    """It is kept while the user tries other queries."""
    formats = sorted(PHOTO_SUFFIXES & {".jpg", ".jpeg", ".png", ".webp", ".avif", ".tif", ".tiff"})

    def keep() -> None:
        file = st.session_state["uploader"]
        st.session_state["upload"] = (file.getvalue(), file.name) if file else None

    st.file_uploader(
        "A photo of your own. It stays on this computer.",
        formats,
        key="uploader",
        on_change=keep,
        max_upload_size=MAX_UPLOAD_MB,
    )
    if not (upload := st.session_state.get("upload")):
        return None
    try:
        return keep_upload(*upload)
    except InputError as error:
        st.warning(problem(error))
        return None
