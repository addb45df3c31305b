"""Errors: what they cost, where they lie, and which slices and phrases they fall on."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from composite_core.composites import STRATEGIES, Composite
from composite_core.evaluation.kinds import KINDS
from composite_core.plots import style
from composite_core.plots.wording import tick

OUTCOME_COLOURS = {
    "right": style.RIGHT,
    "late": "#8FCFB0",
    "unknown": style.NEUTRAL,
    "wrong_attribute": style.WRONG,
    "wrong_subject": "#AA4499",
    "wrong_object": "#B5485D",
    "wrong_relation": style.WRONG,
    "wrong_words": "#CC79A7",
    "loose": "#B8A830",
    "both": "#A9703A",
    "duplicate": "#44AA99",
    "background": "#6B7A99",
    "missed": "#7A6CD6",
    "unproposed": "#B4A9F0",
}
_GROUP_SYMBOLS = {"": "circle", "Cls": "x", "Loc": "square", "Miss": "diamond"}
_SIDEWAYS = {"orientation": "h", "textposition": "outside", "cliponaxis": False}


def _score_text(score: float) -> str:
    """Another model's scores need not be probabilities."""
    if not 0 <= score <= 1:
        return f"{score:.3g}"
    return f"{score:.0%}" if score >= 0.01 else "under 1%"


def price_bars(summary: pd.DataFrame) -> go.Figure:
    """From `Breakdown.summary`. A bar's id is its strategy and outcome, with a space between."""
    errors = summary[summary["group"] != ""]
    kinds = list(dict.fromkeys(errors["outcome"]))
    strategies = [name for name in STRATEGIES if name in set(errors["strategy"])]
    widest = max(errors["price"].to_numpy().max(initial=0), 0.01)
    figure = style.figure(
        110 + len(kinds) * (14 + 19 * len(strategies)),
        xaxis={"title": "AP gained if fixed", "range": [0, 2.3 * widest]},
        yaxis=style.rows_axis([f"{KINDS[k].label} <i>({KINDS[k].group})</i>" for k in kinds]),
        showlegend=True,
        hovermode="y",
        dragmode=False,
    )
    for name in strategies:
        rows = errors[errors["strategy"] == name]
        figure.add_bar(
            # An error that costs nothing still needs a bar to click.
            x=rows["price"].clip(lower=widest / 50),
            y=rows["outcome"].map(kinds.index),
            name=STRATEGIES[name].label,
            marker_color=style.colour_of(name),
            text=[f"{row.price:.3f} ({row.count:,})" for row in rows.itertuples()],
            customdata=(name + " " + rows["outcome"]).to_numpy(object)[:, None],
            hovertext=[KINDS[kind].meaning for kind in rows["outcome"]],
            hoverinfo="text",
            **_SIDEWAYS,
        )
    return figure.update_layout(hovermode="closest")


def composite_grid(cells: pd.DataFrame) -> go.Figure:
    """From `Breakdown.worst_composites`. A cell's id is its outcome and composite, likewise."""
    aps = cells.groupby("composite", sort=False)["ap"].first()
    kinds = [name for name in KINDS if name in set(cells["outcome"])]
    phrases = [
        f"{tick(Composite.from_key(key).phrase, 26)}, AP {ap:.2f}" for key, ap in aps.items()
    ]
    across = {"tickvals": list(range(len(kinds))), "ticktext": [KINDS[k].label for k in kinds]}
    figure = style.figure(
        190 + 25 * len(aps),
        xaxis=across
        | {
            "side": "top",
            "showgrid": False,
            "zeroline": False,
            "tickangle": -90,
            "range": [-0.6, len(kinds) - 0.4],
        },
        yaxis=style.rows_axis(phrases),
        dragmode=False,
    )
    shade = [(0, style.translucent(style.WRONG, 0.05)), (1, style.translucent(style.WRONG, 0.85))]
    return figure.add_scatter(
        x=cells["outcome"].map(kinds.index),
        y=aps.index.get_indexer(cells["composite"]),
        mode="markers+text",
        marker={
            "symbol": "square",
            "size": 22,
            "color": cells["price"],
            "colorscale": shade,
            "cmin": 0,
        },
        text=cells["count"].astype(str),
        textfont_size=11,
        customdata=(cells["outcome"] + " " + cells["composite"]).to_numpy(object)[:, None],
        hovertemplate="%{text}, costing %{marker.color:.2f} AP<extra></extra>",
    )


def outcome_map(points: pd.DataFrame) -> go.Figure:
    """`points` has id, outcome, seen_as, x and y."""
    hidden = {"visible": False}
    figure = style.figure(520, xaxis=hidden, yaxis=hidden, showlegend=True)
    for name, kind in KINDS.items():
        if len(rows := points[points["outcome"] == name]):
            dots = style.dots(len(points))(
                x=rows["x"],
                y=rows["y"],
                name=kind.label,
                mode="markers",
                marker={
                    "color": OUTCOME_COLOURS[name],
                    "symbol": _GROUP_SYMBOLS.get(kind.group, "triangle-up"),
                    "size": 9,
                },
                customdata=rows[["id"]].to_numpy(object),
                text=rows["seen_as"].map(style.literal),
                hovertemplate="%{text}",
            )
            figure.add_trace(dots)
    return figure


def slice_shares(slices: pd.DataFrame, labels: Sequence[str]) -> go.Figure:
    """From rows of `slice_table`. A dot's id is its row's index."""
    figure = style.figure(
        100 + 30 * len(slices),
        xaxis={"title": "Share of instances found", "tickformat": ".0%", "range": [-0.04, 1.04]},
        yaxis=style.rows_axis(
            [f"{tick(text)} ({n:,})" for text, n in zip(labels, slices["instances"], strict=True)]
        ),
        dragmode=False,
    )
    figure.add_vline(slices["overall"].iloc[0], line={"color": style.NEUTRAL, "dash": "dot"})
    reach = {
        "array": slices["high"] - slices["share"],
        "arrayminus": slices["share"] - slices["low"],
    }
    return figure.add_scatter(
        x=slices["share"],
        y=np.arange(len(slices)),
        mode="markers",
        marker={"size": 13, "color": np.where(slices["weak"], style.WRONG, style.NEUTRAL)},
        error_x=reach | {"color": style.NEUTRAL, "width": 0},
        customdata=slices.index.to_numpy(object)[:, None],
        hovertext=[
            f"{row.found:,} of {row.instances:,} ({row.low:.0%} to {row.high:.0%})"
            for row in slices.itertuples()
        ],
        hoverinfo="text",
    )


def confusion_bars(confusions: pd.DataFrame) -> go.Figure:
    """From `Breakdown.confusions`. A bar's id is its row's index."""
    labels = [
        f"{tick(row.seen_as, 28)} → {tick(Composite.from_key(row.composite).phrase, 28)}"
        for row in confusions.itertuples()
    ]
    figure = style.figure(
        60 + 30 * len(labels),
        xaxis={"visible": False, "range": [0, 1.2 * confusions["count"].max()]},
        yaxis=style.rows_axis(labels),
        dragmode=False,
    )
    return figure.add_bar(
        x=confusions["count"],
        y=np.arange(len(labels)),
        text=confusions["count"].astype(str),
        marker_color=style.WRONG,
        customdata=confusions.index.to_numpy(object)[:, None],
        hoverinfo="none",
        **_SIDEWAYS,
    )


def factor_bars(factors: Mapping[str, float]) -> go.Figure:
    figure = style.figure(
        50 + 30 * len(factors),
        xaxis={
            "visible": False,
            "range": [min(0, *factors.values()), 1.25 * max(1, *factors.values())],
        },
        yaxis=style.rows_axis([tick(name) for name in factors]),
    )
    return figure.add_bar(
        x=list(factors.values()),
        y=np.arange(len(factors)),
        text=[_score_text(value) for value in factors.values()],
        marker_color=style.NEUTRAL,
        hoverinfo="skip",
        **_SIDEWAYS,
    )
