"""Places, and the unlabelled clutter that lies about in them."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from composite_core.datasets.demo.paint import HEIGHT, WIDTH, fade
from composite_core.datasets.demo.pen import Pen, polar

GROUND = 150
"""Every place has dry ground below this height."""
HORIZON = 215

Sketch = Callable[[Pen, Random], None]


def _anywhere(rng: Random, bottom: float, top: float) -> complex:
    return complex(rng.uniform(0, WIDTH), rng.uniform(bottom, top))


def _sky(pen: Pen, rng: Random) -> None:
    skies = [("#e6f5fb", "#7fc0ee"), ("#fde6c8", "#9dbbe8"), ("#ffd9b8", "#d9a6c8")]
    fade(pen, GROUND, HEIGHT, rng.choice([*skies, ("#eef4f2", "#a5d6e2")]))
    pen.dot("#fff4cf", _anywhere(rng, 260, 320), rng.uniform(14, 22))
    for _ in range(rng.randint(1, 4)):
        cloud = pen.at(_anywhere(rng, 250, 320), scale=rng.uniform(0.6, 1.3))
        cloud.line("#f7fafd", 15, "-28,0 28,0")
        cloud.dot("#f7fafd", -10 + 7j, 13)
        cloud.dot("#f7fafd", 9 + 9j, 16)


def _hills(pen: Pen, rng: Random) -> None:
    for paint, rise in (("#b1c9d4", 85), ("#a3c6a8", 50)):
        for x in range(0, WIDTH + 150, 150):
            centre = complex(x + rng.uniform(-50, 50), 175)
            pen.oval(paint, centre, rng.uniform(110, 170), rng.uniform(0.6, 1) * rise)


def _scatter(pen: Pen, rng: Random, paint: str, mark: str, bottom: float, top: float) -> None:
    for _ in range(22):
        pen.at(_anywhere(rng, bottom, top), scale=rng.uniform(0.7, 1.4)).line(paint, 1, mark)


def _grass(pen: Pen, rng: Random, top: float) -> None:
    greens = [("#8dbb6c", "#bcd98e"), ("#a9b56a", "#d9d896"), ("#7fb584", "#b2d7a4")]
    fade(pen, 0, top, rng.choice(greens))
    _scatter(pen, rng, "#6f9c58", "-4,5 -1,0 0,7 1,0 4,5", 0, top - 8)


def _meadow(pen: Pen, rng: Random) -> None:
    _sky(pen, rng)
    _hills(pen, rng)
    _grass(pen, rng, 185)
    start = rng.randint(-200, 400)
    for x in range(start, start + 220, 20):
        pen.line("#eee6d4", 3, [x + 178j, x + 198j, x + 192j, x + 20 + 192j])


def _lakeside(pen: Pen, rng: Random) -> None:
    _sky(pen, rng)
    _hills(pen.at(25j), rng)
    fade(pen, GROUND - 20, HORIZON, ("#7dbbd0", "#b4dbe4"))
    _scatter(pen, rng, "#dcf0f5", "-9,0 9,0", GROUND, HORIZON)
    _grass(pen, rng, GROUND - 10)


def _beach(pen: Pen, rng: Random) -> None:
    _sky(pen, rng)
    fade(pen, GROUND - 20, HORIZON, ("#8ad9d8", "#4a9fcb"))
    _scatter(pen, rng, "#dcf0f5", "-9,0 -4,2 0,0 4,2 9,0", GROUND, HORIZON - 4)
    for x in range(0, WIDTH + 50, 50):
        pen.oval("#f4fbf9", complex(x, GROUND - 13), 40, rng.uniform(6, 11))
    fade(pen, 0, GROUND - 10, ("#e6c893", "#f5e4bb"))
    _scatter(pen, rng, "#d0b07a", "-3,0 3,0", 0, GROUND - 15)


def _street(pen: Pen, rng: Random) -> None:
    _sky(pen, rng)
    for paint, tallest in (("#c3cbdd", 125), ("#adb8cf", 80)):
        for x in range(-rng.randrange(40), WIDTH, 44):
            pen.block(paint, x + 180j, rng.uniform(30, 46), rng.uniform(0.3, 1) * tallest)
    fade(pen, 115, 182, ("#cfc9c0", "#e0dcd3"))
    fade(pen, 0, 115, ("#878c98", "#a2a6b0"))
    pen.block("#ece9e2", 112j, WIDTH, 5)
    for x in range(-rng.randrange(70), WIDTH, 70):
        pen.block("#e4e2d8", x + 52j, 36, 4)
    lamp = pen.at(_anywhere(rng, 165, 175))
    lamp.line("#667084", 3, "0,0 0,100 6,108 20,108")
    lamp.oval("#fff4cf", 20 + 104j, 7, 4)


def _room(pen: Pen, rng: Random) -> None:
    walls = [("#e9d9c0", "#f7eedd"), ("#c5d8d6", "#e2eeea"), ("#ddcbd6", "#f0e5ea")]
    fade(pen, GROUND, HEIGHT, rng.choice(walls))
    fade(pen, 0, 165, rng.choice([("#c4a888", "#dcc6a8"), ("#a5acb6", "#c6cbd2")]))
    pen.block("#faf6ee", 162j, WIDTH, 9)
    pen.oval(rng.choice(["#c99a90", "#9fb3c4", "#b8bf9c"]), _anywhere(rng, 60, 80), 150, 44)
    left, right = rng.sample([rng.uniform(20, 110), rng.uniform(250, 340)], 2)
    window, picture = pen.at(left + 215j), pen.at(right + 240j, scale=rng.uniform(0.8, 1.2))
    window.block("#faf6ee", 0, 92, 92)
    for pane in (5 + 5j, 48 + 5j, 5 + 48j, 48 + 48j):
        window.block("#b5dcf2", pane, 39, 39)
    picture.block("#96785a", 0, 66, 50)
    picture.block("#f3e9d2", 4 + 4j, 58, 42)
    picture.polygon("#93aeb8", "4,4 24,34 36,18 46,28 62,4")


def _bush(pen: Pen, rng: Random) -> None:
    for paint, lift in (("#5c9160", 11j), ("#72a66c", 8j)):
        for x in (-14, 0, 14):
            pen.dot(paint, x + lift + rng.uniform(-3, 3), rng.uniform(8, 13))


def _flowers(pen: Pen, rng: Random) -> None:
    petal = rng.choice(["#f4a6c4", "#c9a6ee", "#ffb27a"])
    for x in (-10, 0, 11):
        bloom = complex(x, rng.uniform(14, 28))
        pen.line("#5c9160", 1.5, [x / 3, bloom])
        for turn in range(0, 360, 72):
            pen.dot(petal, bloom + polar(3.5, turn), 2.6)
        pen.dot("#fff4cf", bloom, 2)


def _rock(pen: Pen, rng: Random) -> None:
    pen.blob("#93929a", "-22,-2 -16,18 6,24 20,10 22,-2")
    pen.at(rng.uniform(-4, 0)).blob("#b0afb4", "-16,6 -11,18 6,21 10,10")


def _ball(pen: Pen, rng: Random) -> None:
    pen.dot(rng.choice(["#f08f5a", "#a983d6", "#4fbcb4"]), 11j, 11)
    pen.at(11j, rng.uniform(0, 180)).blob("#fff6e2", "0,12 6,0 0,-12 -3,0")


def _cone(pen: Pen, rng: Random) -> None:
    pen.polygon(rng.choice(["#f08a3c", "#ee7442"]), "-14,0 14,0 14,3 10,3 2,32 -2,32 -10,3 -14,3")
    pen.polygon("#fff6e2", "-7,13 7,13 5,20 -5,20")


def _books(pen: Pen, rng: Random) -> None:
    for level in range(rng.randint(2, 4)):
        book = pen.at(complex(rng.uniform(-19, -13), 7 * level))
        book.block(rng.choice(["#a983d6", "#4fa6a4", "#d98a62"]), 0, 32, 7)
        book.block("#fff6e2", 3 + 2j, 29, 3)


@dataclass(frozen=True)
class Place:
    backdrop: Sketch
    clutter: tuple[Sketch, ...]
    absent: frozenset[str]
    """Objects that would look wrong here."""


_OUTDOORS = frozenset({"boat", "house", "tree", "car", "horse", "kite"})
PLACES = (
    Place(_meadow, (_bush, _flowers, _rock), frozenset({"boat"})),
    Place(_lakeside, (_bush, _flowers, _rock), frozenset({"house"})),
    Place(_beach, (_rock, _ball), frozenset({"house", "tree"})),
    Place(_street, (_cone, _ball), frozenset({"boat", "table", "kite"})),
    Place(_room, (_books, _ball), _OUTDOORS),
)
