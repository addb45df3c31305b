"""A page of crops as one element. A button and a tick box of Streamlit's for each would be slow."""

from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from composite_core.arrays import Floats
from composite_core.plots import style
from composite_core.plots.errors import OUTCOME_COLOURS
from composite_core.storage.cache import digest
from composite_core.study.analysis import sentences
from composite_core.study.analysis.asking import Asker
from composite_core.study.analysis.looks import around, boxes_of
from pages.widgets.errors.viewing import set_filters
from pages.widgets.thumbnails import thumbnail_urls

_PIXELS = 240
_SOURCES = {
    kind: Path(__file__).with_suffix(f".{kind}").read_text("utf-8") for kind in ("js", "css")
}


def tiles(asker: Asker, rows: pd.DataFrame, ticks: set[str] | None, version: object) -> None:
    """A click opens a crop, and a tick changes `ticks`, if there are any.

    `version` must change whenever something else changes them.
    """
    records = rows.to_dict("records")
    urls = thumbnail_urls(asker.study.name, rows["image"], around(rows).tolist(), _PIXELS)
    captions = [_caption(row, with_phrase=not asker.view.composite) for row in records]
    photos = {row["id"]: row["image"] for row in records}
    key = f"tiles-{digest(list(photos), captions, version)}"

    def ticked() -> None:
        if ticks is not None:
            ticks.difference_update(photos)
            ticks.update(photos.keys() & set(st.session_state[key]["ticked"] or ()))

    def opened() -> None:
        if (crop := st.session_state[key]["opened"]) in photos:
            set_filters(photo=photos[crop], crop=crop)

    parts = zip(records, urls, captions, boxes_of(rows), strict=True)
    html = "".join(_tile(*part, ticks) for part in parts)
    grid = st.components.v2.component(
        "tiles",
        html='<div class="tiles"></div>',
        css=_SOURCES["css"],
        js=_SOURCES["js"],
        isolate_styles=False,
    )
    # Suspects have the page's whole width, and longer captions.
    data = {"key": key, "html": html, "width": "6rem" if "outcome" in rows else "9.5rem"}
    grid(key=key, data=data, on_ticked_change=ticked, on_opened_change=opened)


def _caption(row: dict[str, Any], with_phrase: bool) -> str:
    marks = [row["tags"], "has a note" * bool(row["note"]), "checked" * row["confirmed"]]
    return " · ".join(filter(None, [sentences.caption(row, with_phrase), *marks]))


def _tile(
    row: dict[str, Any], url: str, caption: str, boxes: Floats, ticks: set[str] | None
) -> str:
    crop, colour = row["id"], OUTCOME_COLOURS.get(row.get("outcome", ""), "transparent")
    checked = "checked" * (crop in (ticks or ()))
    tick = f'<label><input type="checkbox" aria-label="Select" value="{crop}" {checked}></label>'
    return (
        f'<figure><button aria-label="Open the crop" value="{crop}">'
        f'<img class="crop" src="{escape(url)}" '
        f'alt="" data-id="{crop}" style="border-color:{colour}">{_outlines(boxes)}</button>'
        f"{tick * (ticks is not None)}<figcaption>{escape(caption)}</figcaption></figure>"
    )


def _outlines(boxes: Floats) -> str:
    """A pair's two boxes over its crop, which is centred in a square."""
    if len(boxes) < 2:
        return ""
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    side = (high - low).max()
    corners = (boxes[:, :2] - (low + high - side) / 2) / side
    sizes = (boxes[:, 2:] - boxes[:, :2]) / side
    frames = "".join(
        f'<i style="left:{x:.1%};top:{y:.1%};width:{w:.1%};height:{h:.1%};color:{colour}"></i>'
        for (x, y), (w, h), colour in zip(corners, sizes, (style.TRUE, style.FOUND), strict=True)
    )
    return f'<div class="outlines">{frames}</div>'
