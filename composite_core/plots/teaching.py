"""The lesson's figures. Arrays with a last axis of two hold independent, then joint."""

import textwrap
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import plotly.graph_objects as go

from composite_core.arrays import Floats, Ints, Mask
from composite_core.plots import style
from composite_core.plots.wording import signed, tick

_STRATEGIES = {"Independent": style.INDEPENDENT, "Joint": style.JOINT}
_HIDDEN = {"showticklabels": False, "showgrid": False, "zeroline": False}
_EDGE = {"width": 0.5, "color": "rgba(0,0,0,0.5)"}
_GROUPS = (
    {"color": style.JOINT, "symbol": "diamond", "size": 10, "line": _EDGE | {"width": 1}},
    {"color": style.NEUTRAL, "symbol": "diamond-open", "size": 6},
    {"color": style.NEUTRAL, "symbol": "circle", "size": 6},
    {"color": style.NEUTRAL, "symbol": "circle-open", "size": 6},
)
_BINS = 50
_BELOW = {"y": 0, "yref": "container", "yanchor": "bottom"}


def _panels(
    titles: Sequence[str], height: int, x: dict[str, Any], y: dict[str, Any], gap: float = 0.03
) -> go.Figure:
    """Panels side by side. `make_subplots` alone would take longer than a control may."""
    step, axes, headings = (1 + gap) / len(titles), {}, []
    for place, title in enumerate(titles):
        left, right, on = place * step, min(1, (place + 1) * step - gap), _on(place)
        axes[f"xaxis{_number(place)}"] = x | {"domain": [left, right], "anchor": on["yaxis"]}
        axes[f"yaxis{_number(place)}"] = y | {"anchor": on["xaxis"]}
        above = {"xref": "paper", "yref": "paper", "y": 1, "xanchor": "center", "yanchor": "bottom"}
        headings.append(above | {"text": title, "x": (left + right) / 2, "showarrow": False})
    return style.figure(height, annotations=headings, legend=_BELOW, showlegend=True, **axes)


def _number(panel: int) -> str:
    """Plotly leaves the first axis without one."""
    return str(panel + 1) if panel else ""


def _on(panel: int) -> dict[str, str]:
    return {"xaxis": f"x{_number(panel)}", "yaxis": f"y{_number(panel)}"}


def _upright(x: float, **line: Any) -> dict[str, Any]:
    line = {"color": style.NEUTRAL, "width": 1.5} | line
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": line}


def decision_surfaces(groups: Mapping[str, Floats], axis: Floats, log_odds: Floats) -> style.Spec:
    """The same points twice, over the log odds that each strategy gives to each place."""
    traces, step, sure = [], axis[1] - axis[0], np.log(9)
    for panel, colour in enumerate(_STRATEGIES.values()):
        shades = [(0, style.translucent(colour, 0.05)), (1, style.translucent(colour, 0.3))]
        contour = {
            "type": "contour",
            "z": log_odds[panel].round(2),
            "colorscale": shades,
            "contours": {"start": -sure, "end": sure, "size": sure},
            "line": {"color": colour, "width": 1},
            "showscale": False,
            "hoverinfo": "skip",
        }
        traces.append(contour | {"x0": axis[0], "y0": axis[0], "dx": step, "dy": step} | _on(panel))
        for (name, points), marker in reversed([*zip(groups.items(), _GROUPS, strict=True)]):
            x, y = points.round(2).T
            dots = {"x": x, "y": y, "mode": "markers", "marker": marker, "hoverinfo": "name"}
            legend = {"name": name, "legendgroup": name, "showlegend": panel == 0}
            traces.append(dots | legend | _on(panel))
    return {"data": traces, "layout": _surface_layout(axis[0], axis[-1])}


@cache
def _surface_layout(low: float, high: float) -> style.Spec:
    frame = _HIDDEN | {"range": [low, high]}
    panels = _panels([f"<b>{name}</b>" for name in _STRATEGIES], 380, frame, frame)
    return dict(panels.layout.to_plotly_json())


def winner_diagram(
    margins: Floats, examples: tuple[int, ...], changes: tuple[float, ...], here: tuple[int, int]
) -> style.Spec:
    """`margins` is (examples, changes). The ring is at the positions `here`."""
    cells = {
        "type": "heatmap",
        "z": margins.T.round(3),
        "zmin": -0.05,
        "zmax": 0.05,
        "xgap": 2,
        "ygap": 2,
        "colorscale": style.MARGIN_SCALE,
        "showscale": False,
        "hovertemplate": "Joint minus independent: %{z:+.3f}<extra></extra>",
    }
    marker = {"size": 20, "color": "white", "line": {"width": 4, "color": "black"}}
    ring = {"x": here[:1], "y": here[1:], "marker": marker, "hoverinfo": "skip"}
    return {"data": [cells, ring], "layout": _winner_layout(examples, changes)}


@cache
def _winner_layout(examples: tuple[int, ...], changes: tuple[float, ...]) -> style.Spec:
    def axis(title: str, ticks: list[str]) -> dict[str, Any]:
        places = {"tickvals": [*range(len(ticks))], "range": [-0.5, len(ticks) - 0.5]}
        return places | {"title": title, "ticktext": ticks, "showgrid": False, "zeroline": False}

    across = axis("Examples", [*map(str, examples)])
    up = axis("Change with the object", [f"{one:.0%}" for one in changes])
    return dict(style.figure(380, xaxis=across, yaxis=up).layout.to_plotly_json())


def learning_curves(
    counts: Ints, aps: Floats, crossing: float | None, here: int | None = None
) -> go.Figure:
    """`aps` is (counts, draws, 2). A band runs from the worst draw to the best."""
    figure = style.figure(
        340,
        xaxis={"title": "Training examples of the phrase", "type": "log", "tickvals": counts},
        yaxis={"title": "Validated AP"},
        shapes=[_upright(counts[here])] if here is not None else [],
    )
    for draws, (name, colour) in zip(aps.T, _STRATEGIES.items(), strict=True):
        figure.add_scatter(
            x=np.r_[counts, counts[::-1]],
            y=np.r_[draws.min(axis=0), draws.max(axis=0)[::-1]],
            fill="toself",
            fillcolor=style.translucent(colour, 0.18),
            mode="none",
            hoverinfo="skip",
            showlegend=False,
        )
        line = {"color": colour, "width": 3}
        figure.add_scatter(x=counts, y=draws.mean(axis=0), name=name, line=line, yhoverformat=".2f")
    if crossing:
        height = np.interp(np.log(crossing), np.log(counts), aps[..., 0].mean(axis=1))
        ring = {"size": 18, "symbol": "circle-open", "color": style.RECOMMENDED, "line_width": 3}
        figure.add_scatter(x=[crossing], y=[height], name="Crossing", mode="markers", marker=ring)
    return figure


def copies_and_new(counts: Ints, entropy: Floats, ap: Floats, shown: int) -> go.Figure:
    """Count, entropy and AP, each for copies and for new examples, up to the `shown` first."""
    values = {"Count": np.stack([counts, counts]), "Variety (entropy)": entropy, "Joint AP": ap}
    times = np.arange(1, len(counts) + 1)
    across = {"tickvals": times, "tickprefix": "×", "range": [0.7, len(counts) + 0.3]}
    figure = _panels([f"<b>{name}</b>" for name in values], 360, across, {"zeroline": False}, 0.08)
    lines = {
        "Copies": {"color": style.NEUTRAL, "width": 5},
        "New examples": {"color": style.JOINT, "width": 3, "dash": "dash"},
    }
    for panel, both in enumerate(values.values()):
        room = 0.08 * np.ptp(both) + 0.01
        figure.layout[f"yaxis{_number(panel)}"].range = both.min() - room, both.max() + room
        for (name, line), row in zip(lines.items(), both, strict=True):
            shared = {"name": name, "legendgroup": name, "showlegend": panel == 0} | _on(panel)
            figure.add_scatter(x=times[:shown], y=row[:shown], line=line, marker_size=9, **shared)
    return figure


def product_of_words(words: Floats, right: Mask, names: Sequence[str]) -> go.Figure:
    """The rows by their two probabilities. `names` are the object, the attribute and the phrase.

    The curve is where the product would be cut to return as many rows as are right.
    """
    share = {"range": [-0.02, 1.02], "tickformat": ".0%", "zeroline": False}
    x, y = (share | {"title": f'Probability of "{tick(name)}"'} for name in names[:2])
    figure = style.figure(350, xaxis=x, yaxis=y)
    # Thousands of points would hide each other, and be slow to draw.
    others, _, _ = np.histogram2d(words[1, ~right], words[0, ~right], np.linspace(0, 1, _BINS + 1))
    shades = [style.translucent(style.NEUTRAL, opacity) for opacity in (0.3, 1)]
    figure.add_heatmap(
        z=np.log(np.where(others > 0, others, np.nan), dtype=np.float32),
        x0=0.5 / _BINS,
        dx=1 / _BINS,
        y0=0.5 / _BINS,
        dy=1 / _BINS,
        colorscale=[*enumerate(shades)],
        name="anything else",
        showlegend=True,
        showscale=False,
        hoverinfo="skip",
    )
    own = {"name": tick(names[2]), "mode": "markers", "marker": _GROUPS[0], "hoverinfo": "name"}
    figure.add_scatter(x=words[0, right], y=words[1, right], **own)
    cut = max(np.sort(words.prod(axis=0))[-right.sum()], 1e-6)
    along, line = np.geomspace(cut, 1, 60), {"color": style.INDEPENDENT, "width": 2.5}
    name = f"the {right.sum():,} highest products lie above"
    return figure.add_scatter(x=along, y=cut / along, name=name, line=line, hoverinfo="skip")


def maps_by_seed(points: Floats, kept: Floats, part: Ints, names: Mapping[str, str]) -> go.Figure:
    """`points` is (seeds, examples, 2). `part` gives each example's position in `names`."""
    titles = [f"Seed {seed + 1}<br>keeps <b>{share:.0%}</b>" for seed, share in enumerate(kept)]
    figure = _panels(titles, 360, _HIDDEN, _HIDDEN)
    figure.update_layout(margin_t=56, plot_bgcolor=style.translucent(style.NEUTRAL, 0.1))
    for panel, layout in enumerate(points):
        for position, (key, name) in enumerate(names.items()):
            marker = {"color": style.PART_COLOURS[key], "size": 6, "line": _EDGE}
            figure.add_scatter(
                x=layout[part == position, 0],
                y=layout[part == position, 1],
                name=tick(name),
                mode="markers",
                marker=marker | {"symbol": "diamond" if key == "joint" else "circle"},
                hoverinfo="name",
                legendgroup=key,
                showlegend=panel == 0,
                **_on(panel),
            )
    return figure


def waterfall(start: float, terms: Mapping[str, float]) -> go.Figure:
    """From an average phrase's margin, term by term, to this phrase's."""
    total = start + sum(terms.values())
    values, labels = [start, *terms.values(), total], ["An average phrase", *terms, "Predicted"]
    ticks = [
        f"{_wrapped(label, 26)}  <b>{signed(value)}</b>"
        for label, value in zip(labels, values, strict=True)
    ]
    figure = style.figure(
        340,
        xaxis={"title": "Joint minus independent"},
        yaxis=style.rows_axis(ticks),
        shapes=[_upright(0)],
    )
    return figure.add_waterfall(
        x=values,
        y=[*range(len(values))],
        orientation="h",
        measure=["absolute", *["relative"] * len(terms), "total"],
        hoverinfo="skip",
        increasing_marker_color=style.JOINT,
        decreasing_marker_color=style.INDEPENDENT,
        totals_marker_color=style.NEUTRAL,
        connector_line={"color": style.NEUTRAL, "width": 1},
    )


def redrawn_margins(margins: Floats, shown: int) -> go.Figure:
    """One dot per drawing of the folds, up to the `shown` first."""
    low, high = min(float(margins.min()), 0), max(float(margins.max()), 0)
    room = 0.1 * (high - low) + 0.005
    figure = style.figure(
        260,
        xaxis={"title": "Validated margin", "range": [low - room, high + room]},
        yaxis={"title": "Drawing", "range": [0, len(margins) + 1], "zeroline": False},
        shapes=[_upright(0)],
    )
    colours = [style.JOINT if margin > 0 else style.INDEPENDENT for margin in margins[:shown]]
    return figure.add_scatter(
        x=margins[:shown],
        y=np.arange(1, shown + 1),
        mode="markers",
        marker={"color": colours, "size": 10},
        hovertemplate="%{x:+.3f}<extra></extra>",
    )


def _wrapped(text: str, width: int = 38) -> str:
    return "<br>".join(map(style.literal, textwrap.wrap(text, width)))


def marked_bars(values: Mapping[str, float], marked: str | None, title: str) -> go.Figure:
    """Labelled bars, of which one stands out. The labels lie above them, and so can be long."""
    lines = max(_wrapped(name).count("<br>") + 1 for name in values)
    above = {"x": 0, "xref": "paper", "yanchor": "bottom", "align": "left", "showarrow": False}
    figure = style.figure(
        90 + (34 + 20 * lines) * len(values),
        xaxis={"title": title},
        yaxis={"visible": False, "range": [len(values) - 0.7, -0.9]},
        annotations=[
            {"text": f"{_wrapped(name)}: <b>{value:.3f}</b>", "y": row - 0.15} | above
            for row, (name, value) in enumerate(values.items())
        ],
    )
    return figure.add_bar(
        x=[*values.values()],
        y=[*range(len(values))],
        orientation="h",
        width=0.3,
        marker_color=[style.RECOMMENDED if name == marked else style.NEUTRAL for name in values],
        hoverinfo="skip",
    )
