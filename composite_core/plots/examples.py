"""A composite's examples: their map, their true distances, and where related boxes lie."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from composite_core.plots import style
from composite_core.plots.wording import tick

_CELLS = 10
_SYMBOLS = {"attribute": "square", "subject": "square", "joint": "diamond"} | {
    "joint_subject": "cross",
    "joint_object": "x",
}


def example_map(points: pd.DataFrame, names: Mapping[str, str]) -> go.Figure:
    """`points` has id, part, caption, x and y. `names` gives each part's words, widest first."""
    hidden = {"visible": False}
    figure = style.figure(480, xaxis=hidden, yaxis=hidden, showlegend=True)
    for part, name in names.items():
        rows = points[points["part"] == part]
        figure.add_trace(
            style.dots(len(points))(
                x=rows["x"],
                y=rows["y"],
                name=tick(name, 60),
                mode="markers",
                marker={
                    "color": style.PART_COLOURS[part],
                    "symbol": _SYMBOLS.get(part, "circle"),
                    "size": 9 if part == "joint" else 7,
                    "line": {"width": 0.5, "color": "rgba(0,0,0,0.45)"},
                },
                customdata=rows[["id"]].to_numpy(object),
                text=rows["caption"].map(style.literal),
                hovertemplate="%{text}<extra></extra>",
            )
        )
    return figure


def spaced_out(points: pd.DataFrame) -> pd.DataFrame:
    """One point per cell of a grid, moved to its centre. Later rows, the narrowest sets, win."""
    low, size = points[["x", "y"]].min(), _cell(points)
    cells = ((points[["x", "y"]] - low) // size).clip(upper=_CELLS - 1)
    centres = low + (cells + 0.5) * size
    moved = points.assign(x=centres["x"], y=centres["y"], width=size["x"], height=size["y"])
    return moved[~cells.duplicated(keep="last")]


def thumbnail_map(tiles: pd.DataFrame, urls: Sequence[str], names: Mapping[str, str]) -> go.Figure:
    """The map with a picture on each row of `spaced_out`, framed in its part's colour."""
    pictures, frames = [], []
    for tile, url in zip(tiles.itertuples(), urls, strict=True):
        across, up = 0.46 * tile.width, 0.46 * tile.height
        place = {"x": tile.x, "y": tile.y, "sizex": 2 * across, "sizey": 2 * up}
        anchors = {"xref": "x", "yref": "y", "xanchor": "center", "yanchor": "middle"}
        pictures.append({"source": url, **place, **anchors})
        corners = {
            "x0": tile.x - across,
            "x1": tile.x + across,
            "y0": tile.y - up,
            "y1": tile.y + up,
        }
        frames.append(corners | {"line": {"color": style.PART_COLOURS[tile.part], "width": 2}})
    return example_map(tiles, names).update_layout(images=pictures, shapes=frames)


def distance_histograms(distances: pd.DataFrame, names: Mapping[str, str]) -> go.Figure:
    """`distances` has a column of pair counts per part, indexed by cosine distance."""
    used = distances.index[distances.any(axis=1)]
    figure = style.figure(
        260,
        xaxis={
            "title": "Distance between two examples (0 is identical)",
            "range": [0, used.max() + 0.05],
        },
        yaxis={"title": "Share of pairs", "tickformat": ".0%"},
        showlegend=False,
    )
    for part, name in names.items():
        if pairs := distances[part].sum():
            colour = style.PART_COLOURS[part]
            figure.add_scatter(
                x=distances.index,
                y=distances[part] / pairs,
                name=tick(name),
                mode="lines",
                line={"color": colour, "shape": "hvh", "width": 2.5 if part == "joint" else 1.5},
                fill="tozeroy",
                fillcolor=style.translucent(colour, 0.15),
                hovertemplate="%{fullData.name}: %{y:.0%} near %{x:.2f}<extra></extra>",
            )
    return figure


def spatial_term(
    density: pd.DataFrame, pairs: pd.DataFrame, names: Mapping[bool, str]
) -> go.Figure:
    """The subject is a unit square. `pairs` has id, x, y, caption and `own`, a key of `names`."""
    reach = density.index.max()
    # Rows of a photo count downward, and the picture's y upward.
    axis = {"showgrid": False, "zeroline": False, "constrain": "domain"}
    figure = style.figure(
        500,
        xaxis=axis | {"title": "Left or right, in subject widths", "range": [-reach, reach]},
        yaxis=axis | {"title": "Below or above, in subject heights", "range": [-reach, reach]},
        yaxis_scaleanchor="x",
        showlegend=True,
    )
    shade = np.sqrt(density.to_numpy(np.float32))
    peak = float(shade.max())
    figure.add_contour(
        x=density.columns,
        y=-density.index,
        z=shade,
        colorscale=[
            (0, style.translucent(style.INDEPENDENT, 0)),
            (1, style.translucent(style.INDEPENDENT, 0.35)),
        ],
        contours={"start": peak / 8, "end": peak, "size": peak / 8},
        line={"width": 0},
        showscale=False,
        hoverinfo="skip",
    )
    for own, name in sorted(names.items()):
        rows = pairs[pairs["own"] == own]
        part = "joint" if own else "predicate"
        points = style.dots(len(pairs))(
            x=rows["x"],
            y=-rows["y"],
            name=tick(name, 60),
            mode="markers",
            marker={
                "color": style.PART_COLOURS[part],
                "opacity": 0.9 if own else 0.5,
                "size": 8 if own else 5,
                "symbol": _SYMBOLS.get(part),
            },
            customdata=rows[["id"]].to_numpy(object),
            text=rows["caption"].map(style.literal),
            hovertemplate="%{text}<extra></extra>",
        )
        figure.add_trace(points)
    label = {"text": "subject", "textposition": "bottom left"}
    outline = {"color": style.NEUTRAL, "dash": "dash"}
    return figure.add_shape(
        type="rect", x0=-0.5, x1=0.5, y0=-0.5, y1=0.5, line=outline, label=label
    )


def _cell(points: pd.DataFrame) -> pd.Series:
    span = points[["x", "y"]].max() - points[["x", "y"]].min()
    return span.where(span > 0, 1.0) / _CELLS
