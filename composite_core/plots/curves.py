"""Precision-recall and calibration curves, one line per strategy."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from composite_core.composites import STRATEGIES
from composite_core.plots import style

_SHARE = {"range": [-0.02, 1.03], "tickformat": ".0%"}


def precision_recall_figure(curves: Mapping[str, pd.DataFrame]) -> go.Figure:
    """Each table has recall, precision and probability, one row per right detection."""
    figure = style.figure(
        xaxis={"title": "Recall: share of true instances found", **_SHARE},
        yaxis={"title": "Precision", **_SHARE},
        showlegend=True,
    )
    for name, curve in curves.items():
        points = pd.concat([curve[:1].assign(recall=0.0), curve])
        figure.add_scatter(
            x=points["recall"],
            y=points["precision"],
            customdata=points["probability"],
            mode="lines",
            line_shape="vh",
            hovertemplate="Down to probability %{customdata:.2g}:<br>"
            "finds %{x:.0%}, and %{y:.0%} are right",
            **_line(name),
        )
    return figure


def calibration_figure(curves: Mapping[str, pd.DataFrame]) -> go.Figure:
    """Each table has probability, right, low, high and count, one row per group of detections."""
    figure = style.figure(
        xaxis={"title": "Stated probability", **_SHARE},
        yaxis={"title": "Share that is right", **_SHARE},
        showlegend=True,
    )
    diagonal = {"color": style.NEUTRAL, "width": 1, "dash": "dot"}
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=diagonal, layer="below")
    for name, curve in curves.items():
        figure.add_scatter(
            x=curve["probability"],
            y=curve["right"],
            error_y={
                "array": curve["high"] - curve["right"],
                "arrayminus": curve["right"] - curve["low"],
                "color": style.translucent(style.colour_of(name), 0.4),
                "width": 0,
            },
            customdata=curve["count"],
            mode="lines+markers",
            hovertemplate="%{customdata} detections near %{x:.2g}:<br>%{y:.0%} are right",
            **_line(name),
        )
    return figure


def _line(strategy: str) -> dict[str, Any]:
    """Dashes let a line show through another that it covers."""
    dash = {"independent": "solid", "joint": "dash"}.get(strategy, "dot")
    line = {"color": style.colour_of(strategy), "dash": dash, "width": 2.5}
    return {"name": STRATEGIES[strategy].label, "line": line}
