"""Two runs, or a run and the user's own model."""

from contextlib import ExitStack
from dataclasses import replace

import pandas as pd
import streamlit as st

from composite_core import CompositeError, Study
from composite_core.composites import STRATEGIES
from composite_core.plots import style
from composite_core.sharing.mode import is_shared
from composite_core.study.analysis import sentences
from composite_core.study.analysis.analysis import Contrast
from composite_core.study.analysis.asking import Asker, offered_now
from composite_core.study.analysis.predictions import prediction_records
from composite_core.study.analysis.view import View, has_current_images
from pages.widgets import text
from pages.widgets.access import problem
from pages.widgets.errors.photos import photo_pairs
from pages.widgets.errors.uploads import TABLE_TYPES, on_disk
from pages.widgets.errors.viewing import choice, set_filters, strategy_choice, working


def show(asker: Asker) -> None:
    study, view = asker.study, asker.view
    with st.container(horizontal=True, vertical_alignment="bottom"):
        strategy = strategy_choice(view)
        others = _others(study, view, strategy)
        if others:
            options = {"": next(iter(others.values()))} | dict([*others.items()][1:])
            if st.query_params.get("against") not in options:
                st.query_params.pop("against", None)
            other = options[
                choice(
                    "Against",
                    "against",
                    list(options),
                    lambda one: _label(*options[one]),
                    width=280,
                )
            ]
        if not is_shared():
            _importer(study)
    if outdated := [
        f"run {run.number}" for run in study.runs if not has_current_images(study, run)
    ]:
        st.caption(
            f"Made before photos were added or changed, and left out: {', '.join(outdated)}."
        )
    if not others:
        st.info("There is nothing to compare with yet. Fix labels and retrain, or import a model.")
        return
    with working():
        found = Asker(study, replace(view, strategies=(strategy,))).compare(*other)
    names = _label(*other), _label(view.model, strategy)
    _scores(found, names)
    _photos(asker, found, names)


def _label(model: int | str, strategy: str) -> str:
    return f"{sentences.model_label(model)}, {STRATEGIES[strategy].label}"


def _others(study: Study, view: View, strategy: str) -> dict[str, tuple[int | str, str]]:
    """Other models first, the newest run leading, and the same strategy before the rest."""
    models: list[int | str] = [
        *(run.number for run in reversed(study.runs) if has_current_images(study, run)),
        *(
            name
            for name, record in prediction_records(study).items()
            if view.split in record["splits"]
        ),
    ]
    pairs = [
        (model, name)
        for model in models
        for name, composites in offered_now(study, model, view.task).items()
        if (model, name) != (view.model, strategy) and any(map(view.takes, composites))
    ]
    pairs.sort(key=lambda pair: (pair[0] == view.model, pair[1] != strategy))
    return {f"{model} {name}": (model, name) for model, name in pairs}


def _scores(found: Contrast, names: tuple[str, str]) -> None:
    if found.scores.empty:
        st.info("These photos hold too few true instances for an AP. Try the other photos.")
    for labels, scores in found.scores.iterrows():
        colour = (
            style.RIGHT
            if scores["low"] > 0
            else style.WRONG
            if scores["high"] < 0
            else style.NEUTRAL
        )
        detail = f"On the {labels} labels. " * (len(found.scores) > 1)
        detail += f"The mean of {scores['composites']:,.0f} phrases. " * int(
            scores["composites"] > 1
        )
        detail += f"Both are judged on the same {found.image_count:,} photos."
        if pd.notna(scores["low"]):
            detail += " The interval is 95%, paired over photos."
        text.card(sentences.difference(scores, *names), colour, detail)


def _photos(asker: Asker, found: Contrast, names: tuple[str, str]) -> None:
    if found.photos.empty:
        st.info("Both make as many mistakes in every photo. Choose another under “Against”.")
        return
    change = found.photos["change"]
    sets = {"Fixed": found.photos[change < 0], "Broken": found.photos[change > 0][::-1]}
    for column, (title, photos) in zip(st.columns(2, gap="medium"), sets.items(), strict=True):
        with column:
            st.markdown(f"**{title}: {len(photos):,} photo{'s' * (len(photos) != 1)}**")
            if len(photos):
                photo_pairs(asker, photos, found.rows, names, title.lower())


def _importer(study: Study) -> None:
    with st.popover("Import your model"):
        upload = st.file_uploader(
            "COCO results, or a table: `image`, perhaps a box, and a score per word or phrase",
            ["json", *TABLE_TYPES],
        )
        is_coco = upload and upload.name.lower().endswith(".json")
        names = (
            st.file_uploader("The COCO file that names its categories", ["json"])
            if is_coco
            else None
        )
        name = st.text_input("A name for it", "My model", max_chars=64)
        if not (st.button("Import", disabled=not upload) and upload):
            return
        try:
            with ExitStack() as files:
                path = files.enter_context(on_disk(upload))
                record = study.import_predictions(
                    path, name, files.enter_context(on_disk(names)) if names else None
                )
        except CompositeError as error:
            st.error(problem(error))
            return
    st.session_state.setdefault("notices", []).extend(record["changed"] + record["skipped"])
    set_filters(model=name, against="")
    st.rerun()
