"""All composites of a task in one picture. A point's first `customdata` is its composite's key."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from composite_core.plots import style
from composite_core.plots.wording import signed, tick
from composite_core.selection.verdicts import VERDICT_LABELS


def margin_scatter(table: pd.DataFrame) -> go.Figure:
    """Predicted against validated margin, for a run's table of composites."""
    figure = style.figure(
        520,
        xaxis={"title": "Predicted margin, from statistics alone", "zeroline": True},
        yaxis={"title": "Validated margin (above zero, joint won)", "zeroline": True},
        showlegend=True,
    )
    size, opacity = (10, 0.8) if len(table) < 500 else (5, 0.45)
    for verdict, label in reversed(VERDICT_LABELS.items()):
        rows = table[table["verdict"] == verdict]
        marker = {"color": style.VERDICT_COLOURS[verdict], "symbol": style.VERDICT_SYMBOLS[verdict]}
        figure.add_trace(
            style.dots(len(table))(
                x=rows["predicted"],
                y=rows["validated"],
                name=label,
                mode="markers",
                marker=marker | {"size": size, "opacity": opacity},
                customdata=rows.index.to_numpy(object)[:, None],
                text=rows["phrase"].map(style.literal),
                hovertemplate="%{text}<br>predicted %{x:+.2f}, validated %{y:+.2f}<extra></extra>",
            )
        )
    ends = table["predicted"].min(), table["predicted"].max()
    line = {"color": style.RECOMMENDED, "dash": "dot", "width": 2}
    figure.add_shape(type="line", x0=ends[0], y0=ends[0], x1=ends[1], y1=ends[1], line=line)
    return figure


def margin_heat_map(cells: pd.DataFrame, margin: str) -> go.Figure:
    """`cells` has `row`, `column`, `phrase` and the column named by `margin`."""
    y, rows = pd.factorize(cells["row"], sort=True)
    x, columns = pd.factorize(cells["column"], sort=True)
    values = np.full((len(rows), len(columns)), np.nan, np.float32)
    values[y, x] = cells[margin]
    reach = max(0.02, float(cells[margin].abs().quantile(0.95)))
    # Category axes thin out their labels and bring them back on zooming.
    across, down = _distinct_ticks(columns), _distinct_ticks(rows)
    axis = {"type": "category", "showgrid": False, "tickfont": {"size": 12}}
    figure = style.figure(
        min(900, 200 + 20 * len(rows)),
        xaxis=axis | {"side": "top", "tickangle": -45, "range": [-0.5, len(columns) - 0.5]},
        yaxis=axis | {"range": [len(rows) - 0.5, -0.5]},
        showlegend=False,
        hoverdistance=40,
        dragmode="zoom",
    )
    gap = int(max(values.shape) <= 60)
    figure.add_heatmap(
        x=across,
        y=down,
        z=values,
        zmin=-reach,
        zmax=reach,
        xgap=gap,
        ygap=gap,
        colorscale=style.MARGIN_SCALE,
        hoverinfo="skip",
        colorbar={
            "thickness": 12,
            "len": 220,
            "lenmode": "pixels",
            "y": 1,
            "yanchor": "top",
            "tickvals": [-reach, 0, reach],
            "ticktext": [f"{-reach:+.2f} independent", "0", f"{reach:+.2f} joint"],
        },
    )
    # Plotly cannot select a heat map's cells, so an unseen point lies on each.
    return figure.add_trace(
        style.dots(len(cells))(
            x=across[x],
            y=down[y],
            mode="markers",
            marker={"color": "rgba(0,0,0,0)", "size": 12},
            customdata=cells.index.to_numpy(object)[:, None],
            text=cells["phrase"].map(style.literal) + ": " + cells[margin].map(signed),
            hovertemplate="%{text}<extra></extra>",
        )
    )


def budget_curve(plan: pd.DataFrame, detectors: int, score: str) -> go.Figure:
    """`plan` has running totals of `detectors`, and of the `expected` and the `test` gain."""
    figure = style.figure(
        300,
        xaxis={"title": "Detectors beyond the single words"},
        yaxis={"title": f"Gain in mean {score}"},
        hovermode="x unified",
        showlegend=True,
    )
    lines = {
        "expected": ("Expected from validation", "dot"),
        "test": ("On the test photos", "solid"),
    }
    for column, (name, dash) in lines.items():
        if plan[column].notna().any():
            figure.add_scatter(
                x=np.r_[0, plan["detectors"]],
                y=np.r_[0, plan[column]],
                name=name,
                mode="lines",
                line={"color": style.RECOMMENDED, "dash": dash, "shape": "hv"},
                hovertemplate="%{y:+.2r}",
            )
    return figure.add_vline(detectors, line={"color": style.NEUTRAL, "width": 1})


def _distinct_ticks(words: pd.Index) -> np.ndarray:
    """Two labels that shorten to one would share a row, so those keep their full length."""
    short = words.map(tick)
    return np.where(short.duplicated(keep=False), words.map(style.literal), short)
