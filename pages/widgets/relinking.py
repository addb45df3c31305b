"""Photos that were moved or changed: a notice for any page, and the way to find them again."""

import streamlit as st

from composite_core import CompositeError, Study
from composite_core.sharing import mode
from composite_core.study.managing import relinking
from pages.widgets import access, state
from pages.widgets.text import plain

_OUTCOME = "relinked"


def moved_notice(study: Study) -> None:
    if not mode.is_shared() and relinking.seem_moved(study):
        st.warning("This study's photos are not where they were.", icon=":material/hide_image:")
        state.link_to("data", "Find them again", ":material/link:")


def lost_photos(study: Study) -> None:
    """Draws nothing while every photo is as it was imported."""
    if mode.is_shared():
        return
    with st.spinner("Checking the photos"):
        survey = relinking.troubles(study)
    if outcome := st.session_state.pop(_OUTCOME, None):
        (st.info if survey.sentences else st.success)(plain(outcome))
    if not survey.sentences:
        return
    with st.form("relink"):
        st.subheader(plain(f'Find the photos of "{study.name}" again'), anchor=False)
        st.write(plain(" ".join(survey.sentences)))
        folder = st.text_input("The folder that holds them now").strip().strip('"')
        st.caption("They are known by their contents, so names and subfolders may differ.")
        accept = len(survey.changed) > 0 and st.checkbox(
            "Keep changed photos that have the same width and height",
            help="For photos that were only retouched or saved again, so that the labels still "
            "fit. The next run measures everything anew.",
        )
        if st.form_submit_button("Find them", type="primary", icon=":material/link:"):
            _relink(study, folder, accept)


def _relink(study: Study, folder: str, accept: bool) -> None:
    if not folder and not accept:
        st.error("Type the folder first.")
        return
    bar = st.empty()

    def progress(stage: str, done: int, total: int) -> None:
        if done % (total // 100 + 1) == 0:
            bar.progress(done / total, stage)

    try:
        outcome = relinking.relink(study, folder or None, accept, progress)
    except CompositeError as error:
        bar.error(access.problem(error))
    else:
        st.session_state[_OUTCOME] = outcome.sentence
        st.rerun()
