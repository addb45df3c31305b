"""The labels most likely to be wrong."""

import streamlit as st

from composite_core.composites import Composite
from composite_core.study.analysis.asking import Asker
from composite_core.study.analysis.suspects import KEPT
from pages.widgets.errors.crops import crop_grid
from pages.widgets.errors.photos import opened_crop
from pages.widgets.errors.viewing import subset_picker, working


def show(asker: Asker) -> None:
    with working():
        rows = asker.suspects()
    if rows.empty:
        st.success("The detectors doubt no label here. Try a word, or all phrases.")
        return
    st.markdown(
        "Detectors that never saw these photos disagree with their labels, the surest first"
        + f" (at most {KEPT})" * (len(rows) == KEPT)
        + ". Often it is the detector that is wrong, so look before you correct."
    )
    is_object = rows["composite"].map(lambda key: bool(Composite.from_key(key).object))
    parts = {
        "": ("All", rows),
        "extra": ("Attribute may not apply", rows[rows["labelled"]]),
        "missing": ("Attribute may be missing", rows[~rows["labelled"] & ~is_object]),
        "name": ("Object may be misnamed", rows[is_object]),
    }
    shown = subset_picker("doubt", {name: part for name, part in parts.items() if len(part[1])})
    crop_grid(asker, shown, per_page=30)
    opened_crop(asker, rows)
