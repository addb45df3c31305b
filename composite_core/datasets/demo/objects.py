"""The labelled objects. Each faces right, stands on the origin, and is sized in pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from composite_core.datasets.demo.pen import COAT, FAR_COAT, Pen, polar

INK, STEEL, GLASS, BARK, CREAM = "#26222c", "#aab2bd", "#bfe4f5", "#6f4a2c", "#fff6e2"


@dataclass(frozen=True)
class Brief:
    """What to draw: the attributes, and a pose where a relation needs one."""

    look: tuple[str, ...]
    pose: str
    rng: Random


Anchors = dict[str, complex]
"""Places on an object where another one attaches."""


def _limb(pen: Pen, paint: str, width: float, root: complex, *bones: complex) -> complex:
    """Draw a chain of ever thinner bones, and return its end."""
    for bone in bones:
        pen.line(paint, width, [root, root + bone])
        root, width = root + bone, width * 0.76
    return root


def _face(pen: Pen, skin: str, brief: Brief) -> None:
    old = "old" in brief.look
    hair = "#e4e4e8" if old else brief.rng.choice([INK, "#5a3620", "#a8552a", "#d9a640"])
    if not old and brief.rng.random() < 0.45:
        pen.blob(hair, "-13,12 4,12 0,-8 -6,-22 -21,-19")
    pen.dot(skin, 0, 13)
    pen.dot(skin, 13 - 2j, 2.4)
    pen.blob(hair, "-13,-9 -17,9 -3,17 14,13 13,5 0,7 -4,1 -6,-7")
    if old:
        pen.blob(hair, "-4,-2 6,-6 15,-3 12,-18 6,-25 -3,-14")
    pen.dot(INK, 7 + 1j, 1.6)
    pen.line("#8c3b34", 1, "5,-6 8,-7.5 11,-6.5")


def person(pen: Pen, brief: Brief) -> Anchors:
    rng, seated = brief.rng, brief.pose in ("seated", "astride")
    skin = rng.choice(["#f6cfae", "#e5ad80", "#b97c50", "#80522f"])
    trousers = rng.choice(["#39425c", "#57504c", "#6b7586"])
    stride = rng.uniform(5, 32)
    legs = [(-90 - stride, -90 - stride * 1.6), (-90 + stride, -90 + stride * 0.3)]
    if seated:
        legs = [(-5, -85)] if brief.pose == "seated" else [(-42, -100)]
    hip = 0j if seated else 3j - (polar(26, legs[-1][0]) + polar(25, legs[-1][1])).imag * 1j
    body = pen.at(hip, rng.uniform(-9, 2))
    _limb(body, skin, 6, 36j, polar(19, -80 + stride), polar(17, -50 + stride))
    for thigh, shin in legs:
        foot = _limb(pen, trousers, 12, hip, polar(26, thigh), polar(25, shin))
        pen.line(INK, 6, [foot - 1, foot + 8])
    body.line(skin, 8, "0,40 1,50")
    hem = 18 if not seated and rng.random() < 0.3 else 4
    body.blob(COAT, f"-12,46 12,46 17,26 {14 + hem // 2},-{hem} 14,-{hem} -20,-{hem} -17,26")
    upper, lower = rng.choice([(-95 - stride, -85), (-115, -50), (-70, -20), (-20, 70)])
    if brief.pose:
        upper, lower = (-15, 35) if brief.pose == "holding" else (-50, -15)
    elbow = -2 + 36j + polar(20, upper)
    hand = body.point(_limb(body, skin, 6.5, elbow, polar(20, lower)))
    body.line(FAR_COAT, 10, [-2 + 36j, elbow])
    _face(body.at(1 + 58j), skin, brief)
    return {"hand": hand, "head": body.point(65j)}


def _legs(pen: Pen, paint: str, roots: tuple[complex, ...], swing: float, hoof: str = "") -> None:
    for root, lean in zip(roots, (swing, -swing), strict=True):
        bone = root.imag / 2 - 1
        bones = polar(bone, lean - 94), polar(bone, lean * 0.4 - 88)
        foot = _limb(pen, paint, 11 if hoof else 9.5, root, *bones)
        pen.line(hoof or paint, 7, [foot, foot + 3])


def horse(pen: Pen, brief: Brief) -> Anchors:
    mane, swing = brief.rng.choice([INK, "#4a2e1c"]), brief.rng.uniform(5, 30)
    tail = pen.at(-46 + 76j, brief.rng.uniform(-35, 5))
    tail.blob(mane, "4,4 -14,4 -20,-20 -16,-48 -16,-48 -5,-28 -4,-8")
    _legs(pen, FAR_COAT, (-33 + 58j, 27 + 58j), swing, INK)
    _legs(pen, COAT, (-35 + 58j, 25 + 58j), -swing, INK)
    pen.blob(COAT, "-52,86 -8,78 36,88 46,56 22,42 -14,44 -52,42")
    neck = pen.at(24 + 68j, brief.rng.uniform(-15 if brief.pose else -55, 8))
    neck.blob(mane, "-18,10 -8,36 14,56 26,50 4,14")
    neck.polygon(COAT, "-14,6 0,30 16,47 30,34 20,14 16,-12")
    neck.polygon(COAT, "14,44 15,60 24,47")
    neck.blob(COAT, "12,50 30,52 46,32 57,22 47,12 34,24 16,26")
    neck.oval("#54464a", 48 + 21j, 6, 6)
    _eye(neck, 29 + 39j)
    return {"seat": -6 + 84j}


def _eye(pen: Pen, centre: complex, white: str = CREAM) -> None:
    pen.dot(white, centre, 3.1)
    pen.dot(INK, centre + 0.4, 1.8)


def _pet_body(pen: Pen, brief: Brief) -> tuple[Pen, Pen]:
    """Draw the trunk and legs of a dog or cat, and return pens at its head and its tail."""
    nod, wag = brief.rng.uniform(-14, 14), brief.rng.uniform(-20, 25)
    if brief.pose == "seated" or (not brief.pose and brief.rng.random() < 0.3):
        pen.line(FAR_COAT, 8, "17,32 20,4 24,4")
        pen.blob(COAT, "2,56 26,52 24,22 8,0 -28,-2 -26,26")
        pen.line(COAT, 9, "10,30 11,4 15,4")
        pen.line(FAR_COAT, 7, "-12,3 0,3")
        return pen.at(15 + 56j, nod), pen.at(-20 + 8j, wag / 2 + 20)
    swing = brief.rng.uniform(8, 34)
    _legs(pen, FAR_COAT, (-22 + 28j, 19 + 28j), swing)
    _legs(pen, COAT, (-24 + 28j, 17 + 28j), -swing)
    pen.blob(COAT, "-35,48 0,45 32,54 32,16 0,15 -35,17")
    return pen.at(30 + 48j, nod), pen.at(-28 + 38j, wag)


def dog(pen: Pen, brief: Brief) -> Anchors:
    head, tail = _pet_body(pen, brief)
    tail.blob(COAT, "6,-5 -12,-1 -18,20 -18,20 -8,8 6,5")
    head.line("#e9707e", 4.5, "16,-8 17,-14")
    head.dot(COAT, 1j, 13)
    head.line(COAT, 12, "4,-2 19,-3")
    head.dot(INK, 24, 3.4)
    head.blob("#48342a", "-2,15 -14,12 -17,-10 -7,-13 -2,0")
    _eye(head, 6 + 5j)
    return {}


def cat(pen: Pen, brief: Brief) -> Anchors:
    head, tail = _pet_body(pen, brief)
    tail.line(COAT, 6.5, "2,0 -8,2 -14,8 -16,17 -14,26 -16,33 -21,36")
    head.oval(COAT, 0, 16, 13.5)
    for side in (-1, 1):
        head.polygon(COAT, [15 * side + 3j, 14 * side + 23j, side + 11j])
        head.polygon("#eda3a8", [12.5 * side + 10j, 12.5 * side + 18j, 6 * side + 12j])
        _eye(head, 1 + 6.5 * side + 2j, "#d8f0a0")
        for droop in (-2j, -8j):
            head.line("#77727a", 0.8, [1 + 5 * side - 5j, 1 + 23 * side + droop])
    head.oval(CREAM, 1 - 6j, 6, 4)
    head.polygon("#d9606e", "-2,-2.5 4,-2.5 1,-6")
    return {}


def bicycle(pen: Pen, brief: Brief) -> Anchors:
    radius = brief.rng.uniform(20, 24)
    for hub in (-36 + 24j, 38 + 24j):
        for turn in range(0, 180, 30):
            pen.line(STEEL, 0.8, [hub - polar(radius, turn), hub + polar(radius, turn)])
        pen.line(INK, 4, [hub + polar(radius, turn) for turn in range(0, 361, 15)])
    pen.line(COAT, 6, "-36,24 -16,54 -4,22 -36,24")
    pen.line(COAT, 6.5, f"-4,22 28,54 -13,{brief.rng.choice([52, 38])}")
    pen.line(COAT, 6, "38,24 25,66")
    pen.line(INK, 3.5, "25,66 24,75 14,77")
    pen.line(INK, 6, "-25,61 -11,60")
    pen.dot(STEEL, -4 + 22j, 5.5)
    return {"seat": -17 + 67j}


def car(pen: Pen, brief: Brief) -> Anchors:
    if "old" in brief.look:
        pen.polygon(COAT, "-58,18 -58,76 16,76 20,48 62,46 64,18")
        pen.line(INK, 5, "-61,77 22,77")
        for x in (-51, -17):
            pen.block(GLASS, x + 50j, 28, 20)
        pen.line(INK, 5, "-68,18 -58,35 -32,35 -20,15 20,15 32,35 56,35 70,20")
    else:
        back = brief.rng.choice([-38, -52, -68])
        pen.blob(COAT, f"{back - 18},30 {back},68 {back + 8},68 16,68 24,68 50,30")
        pen.blob(COAT, "-78,46 -60,46 36,46 76,40 80,12 70,11 -70,11 -80,12")
        pen.polygon(GLASS, f"{back - 2},46 {back + 6},62 -13,62 -13,46")
        pen.polygon(GLASS, "-8,46 -8,62 18,62 31,46")
        pen.line(STEEL, 5, "66,16 79,16")
    pen.dot(CREAM, (64 + 43j) if "old" in brief.look else (71 + 31j), 5)
    for hub in (-45 + 15j, 45 + 15j):
        for paint, radius in ((INK, 15), (STEEL, 8), (INK, 2.5)):
            pen.dot(paint, hub, radius)
    return {}


def boat(pen: Pen, brief: Brief) -> Anchors:
    pen = pen.at(0, brief.rng.uniform(-4, 4))
    if brief.pose:
        pen.line(BARK, 3, "50,30 -60,36")
    elif brief.rng.random() < 0.6:
        top = brief.rng.uniform(85, 105)
        pen.line(BARK, 3, [30j, top * 1j])
        pen.polygon(CREAM, [-3 + 39j, -3 + top * 1j, -46 + 39j])
        pen.polygon("#e8dcc4", [3 + 39j, 3 + top * 0.9j, 42 + 39j])
    else:
        pen.block(INK, -20 + 55j, 10, 17)
        pen.polygon(CREAM, "-36,28 -34,58 14,58 28,28")
        for x in (-22, -7, 8):
            pen.dot("#5d93b5", x + 46j, 4.5)
    pen.blob(COAT, "-66,34 -66,34 0,30 74,40 74,40 52,0 36,0 -44,0 -58,0")
    pen.line("#4a3a34", 3, "-66,34 0,32 73,40")
    pen.line("#e6f6fb", 3, "-58,2 -36,0 -14,2 8,0 30,2 54,1")
    return {"seat": -10 + 28j}


def chair(pen: Pen, brief: Brief) -> Anchors:
    top = brief.rng.uniform(84, 98)
    for leg in ("-14,44 -15,9", "30,44 31,9"):
        pen.line(FAR_COAT, 6, leg)
    pen.line(COAT, 7, [-27 + 3j, -25 + 40j, -25 + top * 1j])
    pen.line(COAT, 7, [19 + 3j, 17 + 40j, 17 + top * 1j])
    slats = brief.rng.choice([[(0, 34)], [(0, 14), (21, 12)]])
    for drop, height in slats:
        pen.block(COAT, complex(-25, top - drop - height), 42, height)
    pen.polygon(FAR_COAT, "-28,48 22,48 35,41 -20,41")
    pen.polygon(COAT, "-28,48 -20,41 35,41 35,32 -20,32 -28,39")
    return {"seat": 2 + 44j}


def table(pen: Pen, brief: Brief) -> Anchors:
    half, splay = brief.rng.uniform(62, 74), brief.rng.choice([0, 6])
    for side in (-1, 1):
        pen.line(FAR_COAT, 7, [side * (half - 22) + 70j, side * (half - 22 + splay) + 12j])
        pen.line(COAT, 9, [side * (half - 9) + 66j, side * (half - 9 + splay) + 4j])
    pen.block(FAR_COAT, 6 - half + 60j, 2 * half - 12, 12)
    pen.polygon(COAT, [-half + 69j, half + 69j, half + 75j, half - 15 + 90j, 15 - half + 90j])
    return {"seat": 78j}


def tree(pen: Pen, brief: Brief) -> Anchors:
    rng = brief.rng
    pen.polygon(BARK, "-12,0 -6,14 -5,80 5,80 6,14 12,0")
    if "green" in brief.look and rng.random() < 0.35:
        for tier in range(4):
            foot, half = (26 + 26 * tier) * 1j, 48 - 9 * tier
            pen.polygon(FAR_COAT, [foot - half, foot + half, foot + 48j])
            pen.polygon(COAT, [foot - half, foot + half * 0.4 + 3j, foot + 48j])
        return {}
    pen.line(BARK, 5, "-24,68 0,40 22,66")
    for paint, centre, reach in ((FAR_COAT, 96j, 31), (COAT, -4 + 103j, 23)):
        for turn in range(0, 360, 45):
            pen.dot(paint, centre + polar(reach, turn + rng.uniform(-12, 12)), rng.uniform(17, 25))
    pen.dot(COAT, 100j, 20)
    return {}


def house(pen: Pen, brief: Brief) -> Anchors:
    rng = brief.rng
    half, top, rise = rng.uniform(48, 64), rng.uniform(66, 88), rng.uniform(30, 42)
    ridge = rng.choice([0, half * 0.6])
    pen.block(COAT, -half, 2 * half, top)
    pen.block("#7d6660", complex(half * 0.45, top), 12, rise + 3)
    roof = [-half - 9, half + 9, ridge + rise * 1j, -ridge + rise * 1j]
    pen.at(top * 1j).polygon(rng.choice(["#565c70", "#86504a", "#6b625c"]), roof)
    pen.block(CREAM, -half * 0.6 - 2, 26, 44)
    pen.block("#5c4032", -half * 0.6, 22, 42)
    pen.dot(CREAM, -half * 0.6 + 17 + 20j, 1.6)
    window = pen.at(complex(half * 0.2, top * 0.4))
    window.block(CREAM, 0, 28, 28)
    for pane in (2 + 2j, 15 + 2j, 2 + 15j, 15 + 15j):
        window.block("#7fb6d6", pane, 11, 11)
    return {}


def umbrella(pen: Pen, brief: Brief) -> Anchors:
    pen = pen.at(0, brief.rng.uniform(0, 14) if brief.pose else brief.rng.uniform(-25, 25))
    dome = pen.at(56j, scale=brief.rng.uniform(0.9, 1.1))
    pen.line(INK, 2.8, "0,96 0,4 -2,0 -7,-1 -10,4")
    dome.blob(FAR_COAT, "-50,-1 -50,-1 -42,28 0,39 42,28 50,-1 50,-1 36,8 20,-1 -20,-1 -36,8")
    dome.blob(COAT, "-24,-3 -24,-3 -22,26 0,40 22,26 24,-3 24,-3 12,6 0,-3 0,-3 -12,6")
    return {}


def hat(pen: Pen, brief: Brief) -> Anchors:
    pen = pen.at(0, brief.rng.uniform(-8, 12), 1 if brief.pose else 1.15)
    top = brief.rng.uniform(24, 36)
    pen.oval(FAR_COAT, 3j, brief.rng.uniform(25, 32), 6)
    pen.blob(COAT, f"-17,2 -17,2 -16,{top:.0f} 16,{top:.0f} 17,2 17,2")
    pen.line("#5a4650", 3.5, "-15,5 0,3.5 15,5")
    return {}


def kite(pen: Pen, brief: Brief) -> Anchors:
    pen = pen.at(0, brief.rng.uniform(-45, 5), brief.rng.uniform(0.9, 1.15))
    pen.line(INK, 1, "0,0 -5,-7 -3,-14 -11,-20 -20,-20")
    for bow in (-5 - 7j, -11 - 20j):
        pen.at(bow, 30).polygon(FAR_COAT, "-6,4 6,-4 6,4 -6,-4")
    pen.polygon(COAT, "0,0 28,44 0,68 -28,44")
    pen.line(BARK, 1.2, "0,0 0,68")
    pen.line(BARK, 1.2, "-28,44 28,44")
    return {}


def apple(pen: Pen, brief: Brief) -> Anchors:
    pen = pen.at(0, brief.rng.uniform(-14, 14), brief.rng.uniform(0.85, 1.05))
    pen.line(BARK, 3, "0,36 2,50")
    pen.blob("#4f8f3c", "2,45 2,45 8,55 20,54 20,54 13,44")
    pen.blob(COAT, "0,37 14,47 28,32 22,6 9,-2 0,2 -9,-2 -22,6 -28,32 -14,47")
    pen.line("#fff0dc", 3, "-17,26 -15,32 -11,35")
    return {}


def banana(pen: Pen, brief: Brief) -> Anchors:
    stalk = pen.at(-24 + 34j, brief.rng.uniform(-10, 8), 0.85)
    for finger in reversed(range(brief.rng.randint(1, 3))):
        fruit = stalk.at(0, 17 * finger, 1 - 0.06 * finger)
        fruit.blob(FAR_COAT, "-2,2 -8,-22 16,-44 48,-40 66,-22 66,-22 36,-27 12,-18 3,2")
        fruit.blob(COAT, "-2,2 -4,-20 18,-39 48,-36 66,-22 66,-22 36,-25 12,-16 3,2")
        fruit.dot(BARK, 65 - 22j, 2.3)
    stalk.line(BARK, 6, "0,-1 1,6")
    return {}


SKETCHES: dict[str, Callable[[Pen, Brief], Anchors]] = {
    sketch.__name__: sketch
    for family in (
        (person, horse, dog, cat, bicycle, car, boat, chair),
        (table, tree, house, umbrella, hat, kite, apple, banana),
    )
    for sketch in family
}
