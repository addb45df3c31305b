"""One query: its merges, its combinations and its components. They take parts of its answer."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from composite_core.plots import style

Record = Mapping[str, Any]

RANKINGS = {
    "independent": ("All independent", style.INDEPENDENT),
    "merged": ("All merged", style.JOINT),
    "chosen": ("Chosen", style.RECOMMENDED),
}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x", "hexagon")


def merge_tree_figure(steps: Sequence[Record]) -> go.Figure:
    """Words on the left, joined step by step. The best merge that was not made is dashed."""
    made = [merge for step in steps for merge in step["merges"] if merge["chosen"]]
    refused = [merge for merge in steps[-1]["merges"] if merge["photos"]][:1]
    groups = {tuple(one): list(one) for one in steps[0]["components"]}
    for merge in made + refused:
        words = groups.pop(tuple(merge["first"])) + groups.pop(tuple(merge["second"]))
        groups[tuple(sorted(words))] = words
    order = [word for words in groups.values() for word in words]
    last = len(made + refused)
    figure = style.figure(
        90 + 44 * len(order),
        showlegend=False,
        xaxis={
            "range": [0, last + 1.2],
            "tickvals": [*range(1, last + 1)],
            "tickprefix": "Step ",
            "showgrid": False,
        },
        yaxis={
            "tickvals": [*range(len(order))],
            "ticktext": [style.literal(word) for word in order],
            "range": [len(order) - 0.5, -0.5],
            "showgrid": False,
            "zeroline": False,
        },
    )
    ends = {(word,): (0.0, float(row)) for row, word in enumerate(order)}
    for number, merge in enumerate(made + refused, start=1):
        (x1, y1), (x2, y2) = (ends.pop(tuple(merge[side])) for side in ("first", "second"))
        colour, dash = (style.JOINT, "solid") if merge["chosen"] else (style.NEUTRAL, "dash")
        _path(figure, [x1, number, number, x2], [y1, y1, y2, y2], colour, dash)
        outcome = "merged" if merge["chosen"] else "not merged"
        figure.add_annotation(
            x=number,
            y=(y1 + y2) / 2,
            text=f"<b>{merge['gain']:+.4f}</b><br>{outcome}",
            hovertext=f"Training photos: {merge['photos']:,}",
            showarrow=False,
            xanchor="left",
            align="left",
            xshift=4,
        )
        if merge["chosen"]:
            ends[tuple(sorted(merge["first"] + merge["second"]))] = number, (y1 + y2) / 2
    for component, (x, y) in ends.items():
        if len(component) == 1:
            _path(figure, [x, max(last, 1)], [y, y], style.INDEPENDENT, "solid")
    return figure


def _path(figure: go.Figure, x: list[float], y: list[float], colour: str, dash: str) -> None:
    line = {"color": colour, "dash": dash, "width": 2.5}
    figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip")


def combinations_figure(
    combinations: Sequence[Record], rankings: Mapping[str, Record]
) -> go.Figure:
    """Every combination's learnability against its validated AP, with the compared ones marked."""
    figure = style.figure(xaxis={"title": "Learnability"}, yaxis={"title": "Validated AP"})
    marked = [ranking["components"] for ranking in rankings.values()]
    others = [one for one in combinations if one["components"] not in marked]
    _combinations(figure, others, "Others", {"color": style.translucent(style.NEUTRAL, 0.7)})
    for name, ranking in rankings.items():
        label, colour = RANKINGS[name]
        ring = {"size": 22, "symbol": "circle-open", "line_width": 3} if name == "chosen" else {}
        own = [one for one in combinations if one["components"] == ranking["components"]]
        _combinations(figure, own, label, {"color": colour, "size": 12} | ring)
    return figure


def _combinations(
    figure: go.Figure, combinations: Sequence[Record], name: str, marker: dict[str, Any]
) -> None:
    figure.add_scatter(
        x=[one["learnability"] for one in combinations],
        y=[one["validated_ap"] for one in combinations],
        text=[
            "<br>".join(style.literal(" + ".join(part)) for part in one["components"])
            for one in combinations
        ],
        mode="markers",
        marker={"size": 8} | marker,
        name=name,
        hovertemplate="%{text}<extra>AP %{y:.3f}</extra>",
    )


def component_map_figure(components: Sequence[Record]) -> go.Figure:
    """Each component's examples, and its mean as a large mark. Words are blue, merges orange."""
    hidden = {"visible": False}
    figure = style.figure(
        440,
        xaxis=hidden,
        yaxis=hidden | {"scaleanchor": "x"},
        legend={"orientation": "v", "x": 1, "y": 1, "yanchor": "top"},
    )
    words = [one for one in components if len(one["component"]) == 1]
    merges = [one for one in components if len(one["component"]) > 1]
    shades = (words, "#1F5FA8", "#8CCBEF"), (merges, style.JOINT, "#A9703A")
    for group, first, last in shades:
        colours = sample_colorscale([first, last], np.linspace(0, 1, len(group)))
        for position, (one, colour) in enumerate(zip(group, colours, strict=True)):
            marker = {"color": colour, "symbol": _SYMBOLS[position % len(_SYMBOLS)]}
            _component(figure, one, marker)
    return figure


def _component(figure: go.Figure, component: Record, marker: dict[str, Any]) -> None:
    points = np.array(component["points"])
    lines = textwrap.wrap(" + ".join(component["component"]), 32)
    name = "<br>".join(map(style.literal, lines))
    shared = {"mode": "markers", "name": name, "legendgroup": name, "hoverinfo": "text"}
    x, y = points.T
    small = marker | {"size": 6, "opacity": 0.6}
    figure.add_scatter(x=x, y=y, marker=small, text=name, showlegend=False, **shared)
    large = marker | {"size": 16, "line": {"color": "white", "width": 1.5}}
    figure.add_scatter(
        x=[x.mean()], y=[y.mean()], marker=large, text=f"Mean of {name}", zorder=1, **shared
    )
