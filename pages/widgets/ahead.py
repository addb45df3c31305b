"""Work that nobody has asked for yet. It starts once the page is drawn, so as not to slow that."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import streamlit as st

from composite_core import CompositeError, Study
from composite_core.composites import Composite
from composite_core.study.runs import Results
from composite_core.study.workers import background
from pages.widgets import state

MAP_METHOD = "map_method"
"""The key of the session's kind of map."""
SECONDS_TO_DRAW = 1.0


@cache
def warm_up() -> None:
    """Compile what the lesson, Find and Errors would otherwise wait for on a first start."""
    _soon(_compile)


def prepare_map(results: Results, composite: Composite) -> None:
    """Start on the map that is likely to be next. The first call starts UMAP's compiler too."""
    _soon(_map, state.current_study(), results, composite, st.session_state.get(MAP_METHOD))


def _soon(work: Callable[..., None], *args: Any) -> None:
    timer = threading.Timer(SECONDS_TO_DRAW, work, args)
    timer.daemon = True
    timer.start()


def _compile() -> None:
    from composite_core.study.teaching.course import LANE
    from composite_core.study.workers.kernels import compile_kernels

    # The lesson needs most of the kernels, and finds its process ready.
    background.submit(LANE, compile_kernels)


def _map(study: Study, results: Results, composite: Composite, method: str | None) -> None:
    from composite_core.embedding import MapSettings
    from composite_core.study.views import mapping
    from composite_core.study.views.exploring import Examples

    # If the map cannot be made, its own page will say why.
    with suppress(CompositeError):
        examples = Examples(study.workspace(results.run.settings), results.task, composite)
        mapping.prepare_map(study.name, examples, MapSettings(method or mapping.quick_method()))
