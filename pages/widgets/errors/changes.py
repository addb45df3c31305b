"""The log of edits, with undo, and what can be taken away."""

import io
import zipfile
from collections.abc import Callable
from datetime import datetime
from functools import partial

import streamlit as st

from composite_core.datasets.tables import Dataset
from composite_core.study.analysis.asking import Asker
from composite_core.study.editing.marks import change_table
from composite_core.study.exports import labels
from composite_core.study.exports.report import html_report
from pages.widgets.errors.crops import downloads
from pages.widgets.errors.editor import guard_double_clicks
from pages.widgets.errors.history import show_redo_button, show_undo_button
from pages.widgets.found_photos import one_page
from pages.widgets.text import plain


def show(asker: Asker) -> None:
    left, right = st.columns([3, 2], gap="large")
    with left:
        _log(asker)
    with right:
        _exports(asker)


def _log(asker: Asker) -> None:
    study = asker.study
    edits = study.log.active[::-1]
    with st.container(horizontal=True, vertical_alignment="center"):
        introduction = "**Edits** lie over the imported labels. Your files are never changed."
        st.markdown(introduction, width="stretch")
        guard_double_clicks()
        show_redo_button(study, "list")
    if not edits:
        st.info("No edits. Tick or open a crop on another tab, and say what it is.")
        return
    for edit in one_page(edits, 10, "edits"):
        words, button = st.columns([4, 1], vertical_alignment="center")
        when = datetime.fromisoformat(edit.created).astimezone()
        words.markdown(f"{plain(f'{edit.number}. {edit.summary}')} :gray[{when:%d %b %H:%M}]")
        with button:
            show_undo_button(study, edit, "Undo", "list")
    downloads(change_table(study.log), "edits")


def _exports(asker: Asker) -> None:
    study = asker.study

    def zipped(files: Callable[[Dataset], dict[str, bytes]]) -> bytes:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files(study.dataset).items():
                archive.writestr(name, data)
        return packed.getvalue()

    st.markdown("**Export**")
    for label, name, make in (
        (
            "This view as a report",
            "report.html",
            lambda: html_report(study, asker.view, asker.breakdown()),
        ),
        ("Corrected labels as CSV", "labels_csv.zip", partial(zipped, labels.csv_files)),
        ("Corrected labels as COCO", "labels_coco.zip", partial(zipped, labels.coco_files)),
    ):
        st.download_button(label, make, name, icon=":material/download:", on_click="ignore")
    st.caption("For all of it, with the detectors and every table:")
    st.code(f'composites export "{study.name}" --to exported', "shell", wrap_lines=True)
