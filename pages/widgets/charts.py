"""Every Plotly figure goes through here, so that all can be saved and selections carry ids."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import plotly.graph_objects as go
import plotly.io
import streamlit as st

from composite_core.storage.cache import digest
from pages.widgets import plotly_script, presentation

Selecting = Literal["points", "box", "lasso"]
_TOOLS = {"lasso": "lasso2d", "box": "select2d"}
# The browser applies the page's theme, so a template would only be copied into every figure.
plotly.io.templates.default = None
FRAME = '<div class="chart-frame"><div class="chart" aria-busy="true"></div></div>'


def component(name: str, html: str) -> Callable[..., Any]:
    """One that draws figures, with the script of that name."""
    scripts = (Path(__file__).with_name(f"{own}.js") for own in ("plotting", name))
    js = "\n".join(script.read_text("utf-8") for script in scripts)
    return st.components.v2.component(name, html=html, js=js, isolate_styles=False)


def options() -> dict[str, Any]:
    """What every such component needs."""
    return {"textSize": presentation.chart_text_size(), "script": plotly_script.URL}


_draw = component("chart", FRAME)


def selecting_chart(figure: go.Figure, key: str) -> list[Any]:
    """A chart whose points are lassoed or clicked."""
    return chart(figure, key, ["points", "lasso", "box"])


def chart(figure: go.Figure, key: str, select: Sequence[Selecting] = ()) -> list[Any]:
    """Draw the figure, and return the ids of the selected points: each one's first `customdata`.

    `key` also names the saved file. A figure with other points needs another key.
    """
    name = key.partition(".")[0]
    layout = {"clickmode": "event+select", "uirevision": key} if select else {}
    if "lasso" in select:
        layout["dragmode"] = "lasso"
    shown = {
        "figure": figure.to_json(),
        "layout": layout,
        "name": name,
        "tools": [_TOOLS[way] for way in select if way in _TOOLS],
    } | options()
    # A component's key cannot hold two underscores in a row, and a user's label may.
    own = f"chart.{name}.{digest(key)}"
    drawn = _draw(key=own, data=shown, height=figure.layout.height, on_ids_change=lambda: None)
    return drawn.get("ids") or []
