"""The experiments on a whole task."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from composite_core.plots import style
from composite_core.plots.wording import STATISTIC_LABELS, policy_label

_CURVES: dict[str, dict[str, Any]] = {
    "independent": {"width": 4},
    "joint": {"width": 4},
    "published_selector": {"dash": "dash"},
    "recommended": {"dash": "dot"},
}
"""The last two often lie on one of the first, which must still show."""


def policy_differences(policies: pd.DataFrame, baseline: str, score: str) -> go.Figure:
    """`policies` has a row per policy: difference, low and high."""
    labels = [policy_label(name) for name in policies.index]
    figure = style.figure(
        90 + 24 * len(policies),
        xaxis={
            "title": f"Mean test {score} minus that of always {baseline}",
        },
        yaxis=style.rows_axis(labels) | {"showgrid": True},
    )
    for place, row in enumerate(policies.itertuples()):
        colour = style.colour_of(row.Index)
        figure.add_trace(
            style.interval(row.difference, row.low, row.high, place, colour, labels[place])
        )
    return figure.add_vline(0, line={"color": style.colour_of(baseline), "width": 1.5})


def by_minimum_examples(rows: Sequence[Mapping[str, Any]], score: str) -> go.Figure:
    """Each row has a `minimum`, the number of `composites` that reach it, and their `scores`."""
    minimums = [row["minimum"] for row in rows]
    figure = style.figure(
        xaxis={
            "title": "Phrases with at least this many examples",
            "type": "log",
            "tickvals": minimums,
        },
        yaxis={"title": f"Mean test {score}"},
    )
    for policy, line in _CURVES.items():
        if policy in rows[0]["scores"]:
            figure.add_scatter(
                x=minimums,
                y=[row["scores"][policy] for row in rows],
                name=policy_label(policy),
                line={"color": style.colour_of(policy), **line},
                customdata=[row["composites"] for row in rows],
                hovertemplate="%{y:.3f} over %{customdata:,} phrases",
            )
    return figure


def importance_bars(importance: Mapping[str, float]) -> go.Figure:
    """Keys are "part.statistic", the most important first."""
    parts, names = zip(*(key.split(".") for key in importance), strict=True)
    labels = [
        f"{part.replace('_', ' ')}: {STATISTIC_LABELS[name]}"
        for part, name in zip(parts, names, strict=True)
    ]
    figure = style.figure(
        xaxis={"title": "How far it typically moves a predicted margin"},
        yaxis=style.rows_axis(labels),
    )
    return figure.add_bar(
        x=list(importance.values()),
        y=list(range(len(labels))),
        orientation="h",
        marker_color=[style.PART_COLOURS[part] for part in parts],
        hovertemplate="%{x:.3f}<extra></extra>",
    )
