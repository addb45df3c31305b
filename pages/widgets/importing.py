"""From a path or a zip, by a dry run, to a job that builds a study or adds to one."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from composite_core import CompositeError, Settings, Study
from composite_core.datasets.formats.columns import Columns, guess_columns
from composite_core.progress import Progress
from composite_core.storage.cache import digest
from composite_core.study.managing.adding import read_addition
from composite_core.study.managing.building import read_source, summary
from composite_core.study.managing.inventory import Inventory
from composite_core.study.managing.keeping import check_name
from composite_core.study.managing.sources import keep_archive, look_inside
from composite_core.study.packs.layout import is_pack
from composite_core.study.workers.job_kinds import IMPORTS
from composite_core.study.workers.jobs import list_jobs, start_job
from pages.widgets import import_choices, state
from pages.widgets.import_choices import Options
from pages.widgets.inventory import for_page, inventory
from pages.widgets.job_cards import job_cards
from pages.widgets.packs import pack_form
from pages.widgets.text import plain

MAX_UPLOAD_MB = 2000
RESULTS_PAGE = Path(__file__).parents[1] / "results.py"
_AWAITED, _ROUND, _KEPT = "data.awaited", "data.round", "data.kept"


@dataclass(frozen=True)
class Trial:
    """A dry run, and the arguments that repeat it for real."""

    title: str
    arguments: Options
    held: Inventory


def imports_under_way() -> None:
    """A card for each import. When the one that this tab started is done, its results open."""
    jobs = [job for job in list_jobs() if job.kind in IMPORTS]
    awaited = [job for job in jobs if job.study == st.session_state.get(_AWAITED)]
    if awaited and awaited[-1].status.state == "done":
        st.switch_page(RESULTS_PAGE, query_params={"study": st.session_state.pop(_AWAITED)})
    for name in dict.fromkeys(job.study for job in jobs if job.status.state != "done"):
        job_cards(name)


def start_import(kind: str, name: str, title: str, **arguments: Any) -> None:
    start_job(kind, name, title, **arguments)
    _next_round()
    st.session_state[_AWAITED] = name
    st.rerun()


def new_study() -> None:
    with _showing_errors():
        source = _source("new")
        if source and is_pack(source[0]):
            if opened := pack_form(source[0], _free_name(source[1])):
                _next_round()
                st.switch_page(RESULTS_PAGE, query_params={"study": opened})
        elif trial := source and _trial(None, *source):
            _build_form(trial)


def _build_form(trial: Trial) -> None:
    st.subheader("Build the study", anchor=False)
    usable = bool((trial.held.phrases >= Settings.min_images).any())
    dataset = trial.held.dataset
    seen = bool(dataset.vectors or (dataset.images["digest"] != "").all())
    if not (usable and seen):
        st.warning(_NO_PHRASES if seen else "Give the photos' folder under “Other files”.")
        return
    with st.form("build", border=False):
        name = st.text_input("Name", _free_name(trial.title), 64, width=400).strip()
        if st.form_submit_button("Build and run", type="primary", icon=":material/play_arrow:"):
            check_name(name)
            title = f'Building "{name}"'
            start_import("build", name, title, **trial.arguments)


def more_photos() -> None:
    study = state.current_study()
    st.write(plain(f'Add labelled photos to "{study.name}". Its import options apply again.'))
    with _showing_errors():
        source = _source("more")
        if source and is_pack(source[0]):
            st.info("This is a pack, which holds a whole study. Open it under “New study”.")
            return
        if not (trial := source and _trial(study, *source)):
            return
        count = len(trial.held.dataset.images)
        if st.button(f"Add {count:,} and run again", type="primary", disabled=not count):
            start_import("add", study.name, f'Adding to "{study.name}"', **trial.arguments)


_NO_PHRASES = (
    f"No phrase is in {Settings.min_images} training photos, so there is nothing to compare. "
    "Choose the columns that hold attributes, merge synonyms, or bring more photos."
)


def _trial(study: Study | None, path: Path, title: str) -> Trial | None:
    """Asks what has to be known, and shows what reading would give."""
    contents = _kept(look_inside, path)
    labels = import_choices.labelling(contents, digest(str(path)))
    name, record = (study.name, study.record) if study else ("", {})
    stored_columns, stored_words = record.get("column_options", {}), record.get("words", {})
    key = digest(name, str(labels.path), labels.format)
    options: Options = {"source": str(labels.path), "format": labels.format}
    if labels.format == "table":
        options |= import_choices.columns(_kept(_columns, labels.first), key, stored_columns)
    options |= import_choices.other_files(contents, labels, key)
    if stored_words.get("near_duplicates") is not False:
        options |= import_choices.ask_near_duplicates(key)
    if labels.format == "table" and not (options["image_column"] and options["object_column"]):
        st.info("Choose the columns that name the photo and the object.")
        return None
    held = _kept(_dry_run, name, options)
    tidying = import_choices.words(held.words, key)
    if tidying["min_count"] > 1 or any(tidying[one] for one in ("merge", "drop", "missing")):
        options |= tidying
        held = _kept(_dry_run, name, options)
    st.subheader("What would be " + ("added" if study else "read"), anchor=False)
    st.caption(f"Recognized format: {held.report['format'].replace('_', ' ')}.")
    inventory(held, study.settings.min_images if study else Settings.min_images)
    return Trial(title, options, held)


def _source(tab: str) -> tuple[Path, str] | None:
    """The path, and a name for a study of it."""
    key = f"{tab}.{st.session_state.get(_ROUND, 0)}"
    left, right = st.columns(2, gap="large")
    file = left.file_uploader(
        "Upload a zip of labels and photos, or a pack",
        "zip",
        key=f"zip.{key}",
        max_upload_size=MAX_UPLOAD_MB,
    )
    typed = right.text_input(
        "Or give a path on this computer",
        placeholder="A label file, its folder, or a zip",
        disabled=bool(file),
        key=f"path.{key}",
    )
    if file:
        kept = st.session_state.get("data.upload", (None, None))
        if kept[0] != file.file_id or not kept[1].exists():
            st.session_state["data.upload"] = kept = file.file_id, keep_archive(file.getvalue())
            _forget()
        return kept[1], Path(file.name).stem
    if path := import_choices.typed_path(typed):
        if right.button("Read the files again", type="tertiary", icon=":material/refresh:"):
            _forget()
        return path, path.parent.name if path.is_file() and path.suffix != ".zip" else path.stem
    st.caption(
        "Labels can be a table (CSV, Excel or Parquet), COCO JSON, CVAT or Pascal VOC XML, or the "
        "files of Visual Genome, GQA and the public data sets. Nothing leaves this computer, and "
        "you see what would be read before a study is made. A pack is a whole study that someone "
        "saved as one file. The simplest table is this:"
    )
    st.code("image,object,attributes\nkitchen.jpg,chair,wooden;tall", None, width="content")
    return None


def _columns(path: Path, progress: Progress) -> Columns:
    return guess_columns(path)


def _dry_run(study: str, options: Options, progress: Progress) -> Inventory:
    if study:
        read = read_addition(Study(study), progress=progress, **options)
    else:
        read = read_source(progress=progress, dry_run=True, **options)
    return Inventory(read.dataset, summary(read))


def _kept[T](function: Callable[..., T], *arguments: Any) -> T:
    """The result, kept for this tab. Streamlit's own caches would replay the progress bar."""
    kept = st.session_state.setdefault(_KEPT, {})
    key = repr((function.__name__, arguments))
    bar, drawn = st.empty(), 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal drawn
        if not done or time.monotonic() > drawn + 0.2:
            drawn = time.monotonic()
            bar.progress(min(done / total, 1.0), stage + f": {done:,} of {total:,}" * (total > 1))

    try:
        kept[key] = kept.pop(key) if key in kept else function(*arguments, progress)
    finally:
        bar.empty()
    for old in list(kept)[:-4]:
        del kept[old]
    return kept[key]


def _next_round() -> None:
    """New keys empty the fields."""
    _forget()
    st.session_state[_ROUND] = st.session_state.get(_ROUND, 0) + 1


def _forget() -> None:
    st.session_state.pop(_KEPT, None)


def _free_name(title: str) -> str:
    name = re.sub(r"[^\w .-]+", " ", title)[:56].strip(" .-") or "my study"
    names = (name + f" {number}" * (number > 1) for number in range(1, 1000))
    taken = Study.names()
    return next((one for one in names if one not in taken), name)


@contextmanager
def _showing_errors() -> Iterator[None]:
    try:
        yield
    except (CompositeError, OSError) as error:
        st.error(plain(for_page(str(error))))
