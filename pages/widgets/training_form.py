"""Choosing what to train, and starting it. The URL holds every choice."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from composite_core import CompositeError, Settings, Study
from composite_core.composites import STRATEGIES
from composite_core.study.runs import Run
from composite_core.study.settings import CHOICES, PRESETS, RANGES, TASKS
from composite_core.study.views.planning import NOTHING, Form
from composite_core.study.views.training import SETTING_LABELS, Plan, changes, setting_text
from pages.widgets.access import problem
from pages.widgets.text import plain

_HELP = {
    "backbone": "The pretrained network that turns photos into features: any timm model. A new "
    "one is downloaded, and looks at every photo.",
    "size": "The longer side, in pixels, as the backbone sees it.",
    "crops": "Pass each box through the backbone by itself, as the paper did. Far slower.",
    "proposer": "What suggests the boxes that detectors then score.",
    "cost": "Higher fits the examples more closely.",
    "score": "What margins and choices go by where boxes must be found.",
}


def training_form(study: Study, run: Run) -> Plan | None:
    """The plan as it stands, if it can be started. `run` lists the phrases."""
    form = Form(study, run, {name: st.query_params.get_all(name) for name in st.query_params})
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        _what(form)
    more = st.expander("Strategies and settings", key="train.more", on_change="rerun")
    if more.open:
        with more:
            _how(form)
    plan = form.plan
    pressed = row.button("Train", type="primary", icon=":material/play_arrow:", disabled=not plan)
    if plan and pressed:
        _start(study, plan)
    if form.complaint:
        st.error(plain(f"{form.complaint} It is under Strategies and settings."))
    elif not plan:
        wanted = "one or more phrases, or every phrase" if form.tasks else "at least one task"
        st.caption(f"Choose {wanted}. Training fits their detectors and scores each strategy.")
    elif changed := changes(plan.settings, study.settings):
        effect = "stay as they are" if plan.experiment else "will be replaced"
        st.caption(plain(f"Other settings ({changed}): the study's own results {effect}."))
    return plan


def show_cost(study: Study, plan: Plan, place: Any) -> None:
    """`place` is an `st.empty`."""
    place.caption("Estimating time and disk…")
    try:
        place.caption(plain(f"{plan.cost(study)} {study.pack_note}"))
    except CompositeError as error:
        place.warning(problem(error))


def _start(study: Study, plan: Plan) -> None:
    try:
        if plan.only and (number := plan.find_completed_run(study)):
            st.query_params.update(run=str(number), composite=plan.only[0])
            st.toast(f"Nothing to train: run {number}, shown below, already has these results.")
            return
        plan.start(study)
    except CompositeError as error:
        st.error(problem(error))
    else:
        st.query_params.pop("run", None)
        st.rerun()


def _held(widget: Callable[..., object], label: str, name: str, value: Any, **options: Any) -> None:
    """A widget that shows `value`, and writes a change to the URL's parameter `name`."""
    key = f"train.{name}"

    def changed() -> None:
        chosen = st.session_state[key]
        st.query_params[name] = (chosen or [NOTHING]) if isinstance(chosen, list) else str(chosen)

    st.session_state[key] = value
    widget(label, key=key, on_change=changed, **options)


def _what(form: Form) -> None:
    _held(
        st.segmented_control,
        "What to train",
        "every",
        form.every,
        options=[False, True],
        format_func=lambda every: "Every phrase" if every else "Chosen phrases",
        required=True,
    )
    if not form.every:
        _held(
            st.multiselect,
            "Phrases",
            "phrases",
            form.phrases,
            options=list(form.offered_phrases),
            format_func=form.offered_phrases.__getitem__,
            placeholder="Type to search the phrases",
        )


def _how(form: Form) -> None:
    if len(form.offered_tasks) > 1:
        _held(
            st.pills,
            "Tasks",
            "tasks",
            form.tasks,
            options=form.offered_tasks,
            selection_mode="multi",
            format_func=lambda name: TASKS[name].label,
        )
    others = [STRATEGIES[name] for name in form.offered_strategies]
    _held(
        st.pills,
        "Strategies besides independent and joint",
        "strategies",
        form.strategies,
        options=form.offered_strategies,
        selection_mode="multi",
        format_func=lambda name: STRATEGIES[name].label,
        help="\n\n".join(f"**{one.label}**: {one.description}" for one in others),
    )
    _presets(form)
    names, values = form.offered_settings, form.entered_values
    for start in range(0, len(names), 3):
        columns = st.columns(3, vertical_alignment="bottom")
        for column, name in zip(columns, names[start : start + 3], strict=False):
            with column:
                _setting(name, values[name])
    if form.can_adopt:
        label = "Make these the study's own settings once the run has finished"
        _held(st.checkbox, label, "adopt", form.adopt)


def _presets(form: Form) -> None:
    def use(settings: Settings) -> None:
        st.query_params.from_dict(form.parameters_with(settings))

    usual = form.study.settings
    with st.container(horizontal=True):
        st.button("The study's settings", on_click=use, args=[usual], icon=":material/undo:")
        for name in PRESETS if "backbone" in form.offered_settings else ():
            st.button(f"Preset: {name}", on_click=use, args=[usual.changed(name)])


def _setting(name: str, value: Any) -> None:
    widget: Callable[..., object] = st.text_input
    options: dict[str, Any] = {"max_chars": 200}
    if name in CHOICES:
        widget, options = st.selectbox, {"options": CHOICES[name], "format_func": setting_text}
    elif name in RANGES:
        # With bounds, the browser would withhold an invalid value, and Train would use the last.
        is_float = isinstance(RANGES[name][0], float)
        options = {"step": 0.01, "format": "%g"} if is_float else {"step": 1}
        widget = st.number_input
    elif isinstance(value, bool):
        widget, options = st.toggle, {}
    _held(widget, SETTING_LABELS.get(name, name), name, value, help=_HELP.get(name), **options)
