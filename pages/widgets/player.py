"""Sliders whose every position is sent ahead, so that figures follow them while they are dragged.

Streamlit's own slider reports only when it is let go, and then waits for the server.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import count

import numpy as np
import plotly.graph_objects as go
from plotly.io.json import to_json_plotly

from composite_core.plots.style import Spec
from pages.widgets import charts

_play = charts.component(
    "player",
    '<div class="player"><div class="sliders"></div>'
    '<template><label><span></span> <b></b><input type="range"></label></template>'
    f'<div class="charts">{charts.FRAME}</div><div class="finding" aria-live="polite"></div></div>',
)


@dataclass(frozen=True)
class Slider:
    """`start` is a position in `values`."""

    label: str
    values: Sequence[str]
    start: int = 0


@dataclass(frozen=True)
class Scene:
    """`card` comes from `text.card_html`."""

    figures: Sequence[go.Figure | Spec]
    card: str = ""


@dataclass(frozen=True)
class Reel:
    """Every scene as JSON, in which a trace or layout that several share stands once."""

    names: Sequence[str]
    json: str

    @classmethod
    def of(
        cls, sliders: Sequence[Slider], scene: Callable[..., Scene], widths: Mapping[str, int]
    ) -> Reel:
        """`scene` takes a position of each slider. `widths` names its figures, for saving them."""
        pieces: dict[str, int] = defaultdict(count().__next__)

        def numbered(figure: go.Figure | Spec) -> list[int]:
            spec = figure.to_dict() if isinstance(figure, go.Figure) else figure
            return [pieces[to_json_plotly(own)] for own in (spec["layout"], *spec["data"])]

        cells = np.ndindex(*(len(slider.values) for slider in sliders))
        scenes = [
            {"figures": [*map(numbered, one.figures)], "card": one.card}
            for one in (scene(*cell) for cell in cells)
        ]
        shown = {"sliders": [*map(asdict, sliders)], "widths": [*widths.values()]}
        return cls([*widths], to_json_plotly(shown | {"scenes": scenes, "pieces": [*pieces]}))


def play(reel: Reel) -> None:
    shown = {"reel": reel.json, "names": reel.names} | charts.options()
    _play(key=f"chart.player.{reel.names[0]}", data=shown)
