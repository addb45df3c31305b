"""What one run measured, and the list of runs."""

from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

from composite_core import Study
from composite_core.composites import STRATEGIES, Composite
from composite_core.plots.curves import calibration_figure, precision_recall_figure
from composite_core.study.runs import Results, Run
from composite_core.study.settings import SPLITS, TASKS
from composite_core.study.views import findings
from composite_core.study.views.curves import curves
from composite_core.study.views.sentences import verdict_sentence
from composite_core.study.views.training import changes, list_validated, run_table, score_table
from pages.widgets import state
from pages.widgets.charts import chart
from pages.widgets.tabs import lazy_tabs
from pages.widgets.text import plain


def run_results(study: Study, run: Run) -> None:
    st.header(f"Run {run.number}", anchor=False)
    if changed := changes(run.settings, study.settings):
        st.caption(plain(f"An experiment with other settings than the study's. {changed}."))
    tables = {task: state.results_of(run, task).composites for task in run.tasks}
    if not (validated := list_validated(tables, run)):
        st.info("This run validated no phrase. Open another below.")
        _run_list(study)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        task = _pick("Task", list(validated), "task", run, lambda name: TASKS[name].label)
        results = state.results_of(run, task)
        key = _pick(
            "Phrase", validated[task], "composite", run, lambda k: Composite.from_key(k).phrase
        )
        _links(study, run, task, key)
    st.write(plain(verdict_sentence(results.composites.loc[key])))
    if note := findings.describe_peers(results.summary):
        st.caption(note)
    lazy_tabs(
        {
            "Curves": lambda: _curves(results, key),
            "Scores": lambda: _scores(study, results, key),
            "All runs": lambda: _run_list(study),
        }
    )


def _pick(
    label: str, options: list[str], parameter: str, run: Run, name: Callable[[str], str]
) -> str:
    """Opens on the URL's choice, if the run measured that."""
    if len(options) == 1 and parameter == "task":
        return options[0]
    wanted = st.query_params.get(parameter)
    start = options.index(wanted) if wanted in options else 0
    key = f"shown.{parameter}.{run.record['created']}.{run.number}.{options[start]}"
    return st.selectbox(f"{label} in this run", options, start, name, key=key)


def _links(study: Study, run: Run, task: str, key: str) -> None:
    number = "" if run == study.current_run else str(run.number)
    here = {"task": task, "composite": key, "run": number}
    state.link_to("composite", "See why", ":material/scatter_plot:", **here)
    phrase = Composite.from_key(key).phrase
    state.link_to("find", "Find it in photos", ":material/image_search:", q=phrase, **here)
    if run.settings != study.settings:
        state.link_to("results", "Open this experiment", ":material/science:", **here)


def _scores(study: Study, results: Results, key: str) -> None:
    st.table(score_table(results, key, study.current_run))
    st.caption(
        "Scores run from 0 to 1. Validation scores training photos by detectors that never saw "
        "them. A margin is a strategy's validation score less independent's, with a 95% interval "
        "unless its examples come from one or two photos or groups of photos."
    )


def _run_list(study: Study) -> None:
    table = run_table(study)
    # A table keeps its selected position when its rows change.
    key = f"runs.{study.name}.{len(table)}"

    def open_run() -> None:
        for row in st.session_state[key]["selection"]["rows"]:
            st.query_params["run"] = str(table["Run"][row])

    st.caption("Tick a run to open it, here and on every other page.")
    st.dataframe(table, hide_index=True, key=key, on_select=open_run, selection_mode="single-row")


@st.fragment
def _curves(results: Results, key: str) -> None:
    names = list(results.margins.loc[key].dropna(subset="run").index)
    with st.container(horizontal=True):
        split = st.segmented_control(
            "Photos",
            SPLITS,
            default="validation",
            required=True,
            format_func=str.capitalize,
            help="Validation scores each training photo by detectors that never saw it.",
        )
        shown = st.pills(
            "Strategies shown",
            names,
            selection_mode="multi",
            default=names[:2],
            format_func=lambda name: STRATEGIES[name].label,
        )
    instances = int(results.margins.loc[(key, "independent"), f"{split}_instances"])
    if not instances:
        st.info(f"No {split} photo holds this phrase, so it has no curves there. Try the others.")
        return
    if not shown:
        st.info("Choose a strategy to see its curves.")
        return
    precision, calibration, empty = _figures(results, key, tuple(shown), split)
    if empty:
        st.caption(f"No right detection, and so no curve, for: {', '.join(empty)}.")
    left, right = st.columns(2)
    with left:
        st.markdown("**Precision and recall**")
        chart(precision, "precision_recall")
        st.caption(
            f"Precision is the share of detections that are right, and recall the share of the "
            f"{instances:,} true ones that are found. Higher and further right is better."
        )
    with right:
        st.markdown("**Calibration**")
        chart(calibration, "calibration")
        st.caption("The top detections, with 95% intervals. On the diagonal, 80% means 80%.")


@state.per_run
def _figures(
    results: Results, key: str, strategies: tuple[str, ...], split: str
) -> tuple[go.Figure, go.Figure, list[str]]:
    """Both charts, and the strategies that have no curve."""
    precision, calibration = curves(results, key, strategies, split)
    empty = [STRATEGIES[name].label for name, curve in precision.items() if curve.empty]
    return precision_recall_figure(precision), calibration_figure(calibration), empty
