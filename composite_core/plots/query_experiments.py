"""The experiments on queries. Each figure takes a part of their record."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from composite_core.plots import style
from composite_core.plots.wording import format_difference

Record = Mapping[str, Any]

POLICIES = {
    "independent": ("All independent", style.INDEPENDENT),
    "merged": ("All merged", style.JOINT),
    "random": ("Random combination", style.NEUTRAL),
    "best_attribute_first": ("Best attribute first", style.NEUTRAL),
    "published": ("Published rule", "#A9703A"),
    "threshold": ("Learnt threshold", "#44AA99"),
    "exact": ("Exact search", "#CC79A7"),
    "learnt": ("Learnt rule", style.RECOMMENDED),
    "cross_validation": ("Validating every combination", style.NEUTRAL),
    "upper_bound": ("Upper bound", style.NEUTRAL),
}
_CODES = {
    "itq_pca": ("ITQ with PCA", "#44AA99"),
    "itq_cca": ("ITQ with CCA", "#AA4499"),
    "dbc": ("DBC", "#B8A830"),
    "random": ("Random hyperplanes", style.NEUTRAL),
}
_FIRST_CURVES = ("independent", "published", "learnt", "upper_bound")
_DASHES = {"independent": "solid", "learnt": "dot", "upper_bound": "dashdot"}
_CLOUD_WORDS = 40
CLOUD_SIZE = 520, 380


def differences_figure(policies: Mapping[str, Record]) -> go.Figure:
    """Each policy's mean AP less that of all-independent, with its 95% interval."""
    figure = style.figure(
        showlegend=False,
        xaxis={"title": "Test AP over all independent", "tickformat": "+.2~f"},
        yaxis={"autorange": "reversed"},
    )
    figure.add_vline(0, line={"color": style.INDEPENDENT, "width": 1.5})
    for name, (label, colour) in POLICIES.items():
        own = policies[name]
        has_interval = own["high"] is not None
        half_widths = [own["high"] - own["difference"]] if has_interval else []
        figure.add_scatter(
            x=[own["difference"]],
            y=[label],
            error_x={"array": half_widths, "color": colour, "width": 0},
            mode="markers",
            marker={"color": colour, "size": 10},
            hovertemplate=f"AP {own['ap']:.4f}: {format_difference(own, 4)}<extra></extra>",
        )
    return figure


def recall_figure(policies: Mapping[str, Record], precisions: Sequence[float]) -> go.Figure:
    figure = style.figure(
        xaxis={"title": "Precision", "tickformat": ".0%"},
        yaxis={"title": "Mean recall", "tickformat": ".0%", "rangemode": "tozero"},
        legend={"orientation": "v", "x": 1, "y": 1, "yanchor": "top"},
    )
    for name, (label, colour) in POLICIES.items():
        figure.add_scatter(
            x=list(precisions),
            y=policies[name]["recalls"],
            name=label,
            mode="lines",
            line={"color": colour, "dash": _DASHES.get(name, "dash"), "width": 2.5},
            visible=name in _FIRST_CURVES or "legendonly",
            hovertemplate="%{y:.1%} at precision %{x:.0%}",
        )
    return figure


def calibration_effect_figure(policies: Mapping[str, Record]) -> go.Figure:
    shown = ("independent", "random", "published", "learnt")
    figure = style.figure(300, xaxis={"title": "Test AP"}, yaxis={"autorange": "reversed"})
    bars = ("ap", "Calibrated", "#44AA99"), ("uncalibrated_ap", "Not calibrated", style.NEUTRAL)
    for field, label, colour in bars:
        figure.add_bar(
            y=[POLICIES[name][0] for name in shown],
            x=[policies[name][field] for name in shown],
            orientation="h",
            name=label,
            marker_color=colour,
            texttemplate="%{x:.3f}",
            hoverinfo="skip",
        )
    return figure


def code_agreement_figure(codes: Sequence[Record]) -> go.Figure:
    """How closely each code's gains follow those of the features, against its length."""
    values = [one["gain_correlation"] for one in codes]
    return _by_bits(codes, values, "Correlation with the features' gain")


def code_ap_figure(codes: Sequence[Record], band: str, rule: str, features: float) -> go.Figure:
    """A rule's AP under each code. `features` is its AP without any."""
    values = [one["aps"][band][rule] for one in codes]
    figure = _by_bits(codes, values, "Test AP")
    figure.add_hline(features, line={"color": style.NEUTRAL, "dash": "dot"})
    figure.add_annotation(
        x=1, xref="paper", y=features, text="features", showarrow=False, yanchor="bottom"
    )
    # A close range would make differences in the fourth decimal look large.
    span = [min(features, *values) - 0.01, max(features, *values) + 0.01]
    return figure.update_yaxes(range=span, tickformat=".3f")


def _by_bits(codes: Sequence[Record], values: Sequence[float | None], title: str) -> go.Figure:
    bits = {"title": "Bits", "type": "log", "tickvals": sorted({one["bits"] for one in codes})}
    figure = style.figure(320, xaxis=bits, yaxis={"title": title})
    for code, (label, colour) in _CODES.items():
        rows = [row for row, one in enumerate(codes) if one["code"] == code]
        figure.add_scatter(
            x=[codes[row]["bits"] for row in rows],
            y=[values[row] for row in rows],
            name=label,
            mode="lines+markers",
            line_color=colour,
            hovertemplate="%{y:.4f} with %{x} bits",
        )
    return figure


def timing_figure(timing: Sequence[Record]) -> go.Figure:
    figure = style.figure(
        300,
        xaxis={"title": "Attributes in the query", "dtick": 1},
        yaxis={"title": "Milliseconds to choose", "type": "log", "dtick": 1, "tickformat": ",~r"},
    )
    for name, (label, colour) in POLICIES.items():
        if rows := [row for row in timing if name in row]:
            figure.add_scatter(
                x=[row["length"] for row in rows],
                y=[1000 * row[name] for row in rows],
                name=label,
                mode="lines+markers",
                line_color=colour,
                hovertemplate="%{y:,.2~f} ms",
            )
    return figure


def readiness_cloud_figure(readiness: Sequence[Record]) -> go.Figure:
    """The attributes with the largest mean gain, sized by it. Those that do not fit are left out.

    Orange ones scored higher in validation when merged, and blue ones lower.
    """
    width = CLOUD_SIZE[0]
    figure = style.figure(
        width=width,
        margin=dict.fromkeys("lrtb", 0),
        xaxis={"visible": False, "range": [-width / 2, width / 2], "fixedrange": True},
        yaxis={"visible": False, "fixedrange": True},
    )
    words = sorted(readiness, key=lambda one: -one["gain"])[:_CLOUD_WORDS]
    gains = np.array([one["gain"] for one in words])
    sizes = np.interp(gains, (gains.min(), gains.max() + 1e-9), (11, 28))
    # In a monospaced font, a word's width is known without measuring it.
    extents = np.column_stack([0.62 * sizes * [len(one["attribute"]) for one in words], sizes])
    for one, size, place in zip(words, sizes, _pack(extents + np.array([8, 4])), strict=True):
        if place is not None:
            colour = style.JOINT if one["validated_margin"] > 0 else style.INDEPENDENT
            figure.add_annotation(
                x=place[0],
                y=place[1],
                text=style.literal(one["attribute"]),
                font={"size": size, "color": colour, "family": "monospace"},
                showarrow=False,
            )
    reach = max((abs(word.y) + word.font.size for word in figure.layout.annotations), default=10)
    return figure.update_layout(height=2 * reach, yaxis_range=[-reach, reach])


def _pack(extents: np.ndarray) -> list[np.ndarray | None]:
    """Centres for boxes (n, 2): each takes the first free place on a spiral from the middle."""
    half, turn = np.array(CLOUD_SIZE) / 2, np.linspace(0, 1, 8000)[:, None]
    spiral = 1.3 * turn * half * np.hstack([np.cos(300 * turn), np.sin(300 * turn)])
    free = (np.abs(spiral) + extents[:, None] / 2 <= half).all(axis=2)
    places: list[np.ndarray | None] = []
    for box, extent in enumerate(extents):
        places.append(spiral[free[box].argmax()] if free[box].any() else None)
        if places[-1] is not None:
            free &= (np.abs(spiral - places[-1]) >= (extents[:, None] + extent) / 2).any(axis=2)
    return places
