"""One meaning per colour, on every page.

The hues are from Okabe and Ito's and Paul Tol's palettes for colour-blind readers. All are mid
tones, which show on light and on dark. Orange always means joint, and blue independent.
"""

import html
import math
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

Spec = dict[str, Any]
"""A figure's `data` and `layout`, unchecked, for where hundreds are needed at once."""

INDEPENDENT = "#2F86C9"
JOINT = "#E69F00"
NEUTRAL = "#92959E"
RECOMMENDED = "#7A6CD6"

STRATEGY_COLOURS = {
    "independent": INDEPENDENT,
    "joint": JOINT,
    "joint_subject": "#B8A830",
    "joint_object": "#A9703A",
    "union_box": "#B5485D",
    "conditional": "#44AA99",
    "blend": "#AA4499",
    "light_blend": "#CC79A7",
    "recommended": RECOMMENDED,
}
VERDICT_COLOURS = {"joint": JOINT, "independent": INDEPENDENT, "undecided": NEUTRAL}
VERDICT_SYMBOLS = {"joint": "triangle-up", "independent": "triangle-down", "undecided": "circle"}
PART_COLOURS = {
    "object": INDEPENDENT,
    "attribute": "#8CCBEF",
    "subject": "#8CCBEF",
    "predicate": NEUTRAL,
    "joint_subject": STRATEGY_COLOURS["joint_subject"],
    "joint_object": STRATEGY_COLOURS["joint_object"],
    "joint": JOINT,
}
"""Single words are the examples of independent detectors, and so take shades of its blue."""

RIGHT, WRONG = "#009E73", "#D55E00"
TRUE, FOUND = "#FFFFFF", "#F0E442"
"""Boxes on photos. A true box is also dashed."""

MOST_VECTORS = 1000
MARGIN_SCALE = [(0.0, INDEPENDENT), (0.5, "rgba(146,149,158,0.25)"), (1.0, JOINT)]


def colour_of(policy: str) -> str:
    """A strategy's colour. Baselines that choose among strategies are neutral."""
    return STRATEGY_COLOURS.get(policy, NEUTRAL)


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def literal(text: str) -> str:
    """Users' text for a figure. Plotly reads tags, `%{...}` templates and `$...$`."""
    return html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def figure(height: int = 360, **layout: Any) -> go.Figure:
    """An empty figure with the shared layout: the legend above, and margins that fit the labels."""
    shared: dict[str, dict[str, Any]] = {
        "margin": {"l": 8, "r": 8, "t": 32, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "xaxis": {"automargin": True, "exponentformat": "none"},
        "yaxis": {"automargin": True, "exponentformat": "none"},
    }
    # Merged here, since `update_layout` alone would take a third of a slider's time.
    parts = {name: part | layout.get(name, {}) for name, part in shared.items()}
    return go.Figure(layout={"height": height, "hovermode": "closest"} | layout | parts)


def dots(count: int) -> type[go.Scatter] | type[go.Scattergl]:
    """WebGL for many points. Fewer stay vectors, which save as a true SVG."""
    return go.Scattergl if count > MOST_VECTORS else go.Scatter


def rows_axis(labels: Sequence[str]) -> dict[str, Any]:
    """A y axis with these labels at 0, 1, 2, from the top down."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": list(labels),
        "range": [len(labels) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
    }


def interval(value: float, low: float, high: float, y: float, colour: str, name: str) -> go.Scatter:
    """A dot with its interval, if the ends are not NaN."""
    dot = go.Scatter(x=[value], y=[y], mode="markers", marker={"color": colour, "size": 9})
    text = f"{name}: {value:+z.3f}"
    if not math.isnan(low):
        text += f" ({low:+z.3f} to {high:+z.3f})"
        dot.error_x = {
            "array": [high - value],
            "arrayminus": [value - low],
            "color": colour,
            "width": 0,
        }
    return dot.update(hovertext=text, hoverinfo="text", showlegend=False)
