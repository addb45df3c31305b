"""How many photos each composite has."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from composite_core.plots import style

_POINTS = 400


def long_tail(photos: pd.Series, minimum: int) -> go.Figure:
    """`photos` is in falling order, and indexed by the words of each phrase."""
    ranks = np.unique(np.geomspace(1, len(photos), _POINTS).round().astype(int))
    shown = photos.iloc[ranks - 1]
    logarithmic = {"type": "log", "dtick": 1}
    figure = style.figure(
        300,
        xaxis={"title": "Phrases, the commonest first", **(logarithmic if ranks[-1] > 300 else {})},
        yaxis={"title": "Training photos", "rangemode": "tozero"},
        showlegend=False,
        margin={"t": 8},
    )
    if photos.iloc[0] > 20 * minimum:
        figure.update_yaxes(**logarithmic)
    figure.add_scatter(
        x=ranks,
        y=shown,
        mode="lines+markers",
        line={"color": style.NEUTRAL, "width": 1},
        marker={"color": np.where(shown >= minimum, style.RECOMMENDED, style.NEUTRAL), "size": 6},
        text=[style.literal(" ".join(words).strip()) for words in shown.index],
        hovertemplate="%{text}: %{y:,} photos<extra></extra>",
    )
    figure.add_hline(minimum, line={"color": style.NEUTRAL, "dash": "dot", "width": 1})
    return figure
