"""One composite's margins, and the statistics behind the predicted one."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from composite_core.composites import STRATEGIES
from composite_core.plots import style
from composite_core.plots.wording import STATISTIC_LABELS, tick
from composite_core.selection.statistics import STATISTICS

_KINDS = {"predicted": ("circle-open", -0.22), "validated": ("circle", 0), "test": ("square", 0.22)}


def strategy_margins(margins: pd.DataFrame, score: str) -> go.Figure:
    """`margins` has a row per strategy, with the three margins and two intervals."""
    labels = [STRATEGIES[name].label for name in margins.index]
    figure = style.figure(
        110 + 62 * len(margins),
        xaxis={"title": f"{score} minus that of independent"},
        yaxis=style.rows_axis(labels),
    )
    for kind, (symbol, shift) in _KINDS.items():
        # The legend is neutral, since colour stands for the strategy.
        marker = {"symbol": symbol, "size": 9, "color": style.NEUTRAL}
        figure.add_scatter(
            x=[None], y=[None], name=kind.capitalize(), mode="markers", marker=marker
        )
        for place, (name, row) in enumerate(margins.iterrows()):
            if pd.notna(row[kind]):
                low, high = (row.get(f"{kind}_{end}", np.nan) for end in ("low", "high"))
                colour = style.colour_of(name)
                dot = style.interval(row[kind], low, high, place + shift, colour, kind)
                figure.add_trace(dot.update(marker_symbol=symbol))
    return figure.add_vline(0, line={"color": style.INDEPENDENT, "width": 1.5})


def statistics_chart(placed: pd.DataFrame) -> go.Figure:
    """`placed` has part, words, name, value, rank and share. Without shares, only ranks show."""
    values = [
        f"{row.value:,.0f}" if row.name == "count" else f"{row.value:.2f}"
        for row in placed.itertuples()
    ]
    labels = [
        f"{tick(words, 32)}: {STATISTIC_LABELS[name]} <b>{value}</b>"
        for words, name, value in zip(placed["words"], placed["name"], values, strict=True)
    ]
    predicts = placed["share"].notna().any()
    figure = style.figure(
        90 + 22 * len(placed),
        xaxis={
            "title": "Among all phrases",
            "side": "top",
            "domain": [0, 0.45 if predicts else 1],
            "range": [-0.05, 1.05],
            "tickvals": [0, 0.5, 1],
            "ticktext": ["lowest", "middle", "highest"],
            "showgrid": True,
        },
        yaxis=style.rows_axis(labels) | {"showgrid": True},
        showlegend=False,
    )
    figure.add_scatter(
        x=placed["rank"],
        y=np.arange(len(placed)),
        mode="markers",
        marker={"color": placed["part"].map(style.PART_COLOURS), "size": 10},
        text=placed["name"].map(STATISTICS),
        hovertemplate="%{text}<br>Higher than in %{x:.0%} of phrases.<extra></extra>",
    )
    if predicts:
        figure.add_bar(
            x=placed["share"],
            y=np.arange(len(placed)),
            xaxis="x2",
            orientation="h",
            marker_color=np.where(placed["share"] > 0, style.JOINT, style.INDEPENDENT),
            hovertemplate="%{x:+.3f}<extra></extra>",
        )
        title = "Share of the predicted margin"
        figure.update_layout(
            xaxis2={
                "title": title,
                "side": "top",
                "domain": [0.55, 1],
                "anchor": "y",
                "exponentformat": "none",
                "automargin": True,
            }
        )
    return figure
