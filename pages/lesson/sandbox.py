"""Both strategies on points in a plane."""

from functools import lru_cache

import streamlit as st

from composite_core.composites import Composite
from composite_core.plots import style
from composite_core.plots.teaching import decision_surfaces, winner_diagram
from composite_core.plots.wording import signed
from composite_core.study.teaching import sandbox
from composite_core.study.teaching.course import Course
from pages.lesson import stage
from pages.widgets.player import Reel, Scene, Slider, play
from pages.widgets.text import card_html


def show(course: Course) -> None:
    st.write(
        'Find the "ripe banana" among made-up points. Ripe apples lie above unripe ones. While '
        'bananas ripen the same way, they can borrow "ripe" from the many apples. Now make the '
        "attribute change with the object."
    )
    play(_reel(course))
    st.caption(
        "Lines mark probabilities of 10%, 50% and 90%. In the diagram, blue is where independent "
        "wins, orange where joint does, and the dot is you. Scores are on fresh points, over "
        f"{sandbox.DRAWS} draws. {stage.AP}"
    )


@lru_cache(maxsize=1)
def _reel(course: Course) -> Reel:
    world = stage.exhibit(course, sandbox.Sandbox, Composite())
    margins = world.margins

    def scene(count: int, spread: int, change: int) -> Scene:
        cell, here = (count, spread, change), (count, change)
        groups = dict(zip(sandbox.GROUPS, sandbox.draw(cell), strict=True))
        figures = [
            decision_surfaces(groups, sandbox.AXIS, world.surfaces(cell)),
            winner_diagram(margins[:, spread], sandbox.EXAMPLES, sandbox.CHANGES, here),
        ]
        margin = margins[cell]
        leader = "joint" if margin > 0 else "independent"
        lead = f"{leader.capitalize()} leads: joint minus independent is {signed(margin)} AP."
        return Scene(figures, card_html(lead, style.colour_of(leader)))

    sliders = [
        Slider("Examples", [*map(str, sandbox.EXAMPLES)], 1),
        Slider("Spread", [*map(str, sandbox.SPREADS)], 2),
        Slider("Change with the object", [f"{one:.0%}" for one in sandbox.CHANGES]),
    ]
    return Reel.of(sliders, scene, {"surfaces": 2, "winners": 1})
