"""Whole photos: one crop explained, and two models' boxes side by side."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from composite_core import CompositeError
from composite_core.composites import Composite
from composite_core.datasets.boxes import pairwise_iou
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.evaluation.kinds import KINDS
from composite_core.evaluation.outcomes import BACKGROUND_IOU
from composite_core.plots import errors as plots
from composite_core.plots import style
from composite_core.study.analysis import sentences
from composite_core.study.analysis.analysis import Explanation
from composite_core.study.analysis.asking import Asker
from composite_core.study.analysis.looks import boxes_of
from pages.widgets import galleries, text
from pages.widgets.access import problem
from pages.widgets.charts import chart
from pages.widgets.errors import toasts
from pages.widgets.errors.crops import downloads
from pages.widgets.errors.editor import edit_bar
from pages.widgets.errors.viewing import set_filters, working
from pages.widgets.found_photos import heat_picture, one_page, side_by_side
from pages.widgets.galleries import Box

_MOST_BOXES = 8
_WHOLE_WIDTH = 2000


def opened_crop(asker: Asker, rows: pd.DataFrame) -> None:
    """The dialog for the crop in the URL, if it is among these rows."""
    own = rows[rows["id"] == st.query_params.get("crop", "")]
    if own.empty:
        return

    @st.dialog(
        text.plain(Composite.from_key(own["composite"].iloc[0]).phrase),
        width="large",
        on_dismiss=lambda: set_filters(photo="", crop=""),
    )
    def dialog() -> None:
        if "crop" not in st.query_params:
            st.rerun()
        toasts.show()
        _explained(asker, own)

    dialog()


def photo_pairs(
    asker: Asker,
    photos: pd.DataFrame,
    sides: Sequence[pd.DataFrame],
    names: Sequence[str],
    key: str,
    across: int = 2,
) -> None:
    """Rows of `photo_changes`, with each side's boxes for the phrases on which the two differ."""
    with st.container(horizontal=True, vertical_alignment="center"):
        images = one_page(photos["image"].tolist(), 4, key)
        downloads(photos, key)
    pictures, outcomes = [], set()
    for image in images:
        own = [rows[rows["image"] == image] for rows in sides]
        first, second = (rows.groupby("composite")["mistake"].sum() for rows in own)
        differing = first.sub(second, fill_value=0).loc[lambda change: change != 0].index
        for rows, name in zip(own, names, strict=True):
            count = int(rows["mistake"].sum())
            shown = rows[rows["composite"].isin(differing) & (rows["mistake"] | rows["labelled"])]
            shown = shown.head(_MOST_BOXES)
            outcomes |= set(shown["outcome"])
            caption = f"{name}: {count or 'no'} mistake{'s' * (count != 1)}"
            boxes = _found_boxes(shown, not asker.view.composite)
            pictures.append(galleries.photo(asker.study.name, image, boxes, caption))
    colours = plots.OUTCOME_COLOURS
    text.legend({kind.label: colours[name] for name, kind in KINDS.items() if name in outcomes})
    side_by_side(pictures, across)


def _explained(asker: Asker, own: pd.DataFrame) -> None:
    study, row = asker.study, own.iloc[0].to_dict()
    left, right = st.columns([5, 4], gap="medium")
    with right:
        st.markdown(text.plain(_story(row)))
        for label, words in (("Tags", row["tags"]), ("Note", row["note"])):
            if words:
                st.text(f"{label}: {words}")
        edit_bar(study, lambda: own, "dialog")
    picture = left.empty()
    left.caption(text.plain(f"Photo {row['image']}. Dashed boxes are the labels that it touches."))
    boxes = _labelled_boxes(asker, own)
    boxes += [replace(box, colour=style.FOUND) for box in _found_boxes(own, with_phrase=False)]

    def draw(overlay: str = "") -> None:
        with picture:
            galleries.photo_grid(
                [galleries.photo(study.name, row["image"], boxes, "", overlay)], _WHOLE_WIDTH
            )

    draw()
    try:
        with right, working():
            found = asker.explain(own)
    except CompositeError as error:
        right.warning(problem(error))
        return
    with left:
        if overlay := _heat(found):
            draw(overlay)
    with right:
        if found.factors:
            st.markdown("**Which word was it?** Each detector's probability here")
            chart(plots.factor_bars(found.factors), "factors")
        st.markdown("**The nearest training examples**, as they are labelled")
        near = found.neighbours
        colours = near["labelled"].map({True: style.RIGHT, False: style.WRONG})
        galleries.crop_gallery(
            study.name, near.assign(caption=near["seen_as"], colour=colours), "nearest", tile=84
        )


def _story(row: dict) -> str:
    if "outcome" not in row:
        return sentences.caption(row, with_phrase=True) + "."
    kind = KINDS[row["outcome"]]
    parts = [f"{kind.label}.", kind.meaning]
    if pd.notna(row["rank"]):
        parts.append(
            f"The {row['strategy'].replace('_', ' ')} strategy puts it in place {row['rank']:,}."
        )
    if row["seen_as"] and not row["labelled"]:
        parts.append(f'It is labelled "{row["seen_as"]}".')
    return " ".join(parts + ["No label denies it, so it may be right."] * row["may_be_right"])


def _heat(found: Explanation) -> str:
    maps = {concept.phrase: values for concept, values in found.heat.items()}
    if not maps:
        return ""
    help = "Where the detector, which never saw this photo, finds its evidence."
    chosen = st.pills("Heat map", list(maps), format_func=text.plain, help=help)
    return heat_picture(maps[chosen]) if chosen else ""


def _labelled_boxes(asker: Asker, row: pd.DataFrame) -> list[Box]:
    regions = asker.study.dataset.regions
    regions = regions[(regions["image"] == row["image"].item()) & asker.study.record["has_boxes"]]
    corners = regions[BOX_COLUMNS].to_numpy()
    touched = pairwise_iou(corners, boxes_of(row)[0]).max(axis=1) >= BACKGROUND_IOU
    return [
        Box(box, style.TRUE, name, dashed=True)
        for box, name in zip(corners[touched], regions["object"][touched], strict=True)
    ]


def _found_boxes(rows: pd.DataFrame, with_phrase: bool) -> list[Box]:
    found = []
    for row, boxes in zip(rows.to_dict("records"), boxes_of(rows).tolist(), strict=True):
        colour = plots.OUTCOME_COLOURS.get(row.get("outcome", ""), style.FOUND)
        label = Composite.from_key(row["composite"]).phrase * with_phrase
        found.append(Box(boxes[0], colour, label, link_to=boxes[1] if len(boxes) > 1 else None))
        found += [Box(box, colour) for box in boxes[1:]]
    return found
