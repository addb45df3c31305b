"""Scene layout: objects are posed together, found a spot, and painted from back to front."""

from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image

from composite_core.arrays import Floats
from composite_core.datasets import boxes
from composite_core.datasets.demo import paint
from composite_core.datasets.demo.backdrops import GROUND, PLACES, Place
from composite_core.datasets.demo.cast import ACTS, HAT_SHARE, Dealer, cards
from composite_core.datasets.demo.objects import INK, SKETCHES, Anchors, Brief
from composite_core.datasets.demo.paint import HEIGHT, WIDTH, ZOOM
from composite_core.datasets.demo.pen import Pen, Shape, extent
from composite_core.storage.atomic import writing

_ACTS = {tuple(act.split("/")): weight for act, weight in cards(ACTS).items()}
_WELCOME_OVERLAP = 0.25
_DEPTHS = {"boat": (GROUND - 2, GROUND + 30), "house": (100, 135), "tree": (85, 130)}
"""The heights at which an object may stand, where that is not just anywhere on the ground."""


@dataclass(eq=False)
class Figure:
    """A labelled object."""

    name: str
    look: tuple[str, ...]
    shapes: list[Shape]
    anchors: Anchors

    @property
    def box(self) -> tuple[float, float, float, float]:
        """In the image's pixels, around the whole object, hidden parts included."""
        low, high = extent(self.shapes)
        return low.real, HEIGHT - high.imag, high.real, HEIGHT - low.imag


Relation = tuple[Figure, str, Figure]


@dataclass
class Group:
    """Figures that move as one, from back to front, with unlabelled shapes behind them."""

    figures: list[Figure] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    props: list[Shape] = field(default_factory=list)
    foot: complex = 0


@dataclass(frozen=True)
class Scene:
    image: Image.Image
    figures: list[Figure]
    relations: list[Relation]

    def save(self, path: Path) -> None:
        with writing(path) as scratch:
            self.image.save(scratch, quality=92, subsampling=0)


def _pose(act: tuple[str, ...], spare: int, dealer: Dealer, rng: Random) -> Group:
    """Draw an act around the origin. With a figure to spare, a person may get a hat."""
    group = Group()

    def add(name: str, at: complex = 0, pose: str = "", scale: float = 1) -> Figure:
        pen, look = Pen().at(at, scale=scale), dealer.look(name)
        anchors = SKETCHES[name](pen, Brief(look, pose, rng))
        group.figures.append(Figure(name, look, pen.shapes, anchors))
        return group.figures[-1]

    match act:
        case (name, "holding", held):
            subject = add(name, pose="holding")
            hand = subject.anchors["hand"]
            grip = hand + (complex(rng.uniform(25, 70), 55) if held == "kite" else -6j)
            Pen(group.props).line(INK, 0.8, [hand, grip])
            group.relations.append((subject, "holding", add(held, grip, "held")))
        case (name, "under", shelter):
            subject = add(name, rng.uniform(-8, 2) + 2j, "standing", 0.85)
            group.relations.append((subject, "under", add(shelter, scale=1.1)))
        case (name, "next to", neighbour):
            right = extent(add(neighbour).shapes)[1].real
            subject = add(name, right + rng.uniform(25, 45) - 4j)
        case (name, predicate, carrier):
            target = add(carrier, pose="carrying")
            pose = "astride" if predicate == "riding" else "seated"
            subject = add(name, target.anchors["seat"], pose, 0.92)
            group.relations.append((subject, predicate, target))
            if predicate == "in":
                group.figures.reverse()
        case _:
            subject = add(act[0], 170j if act[0] == "kite" else 0)
    if subject.name == "person" and spare and rng.random() < HAT_SHARE:
        group.relations.append((subject, "wearing", add("hat", subject.anchors["head"], "worn")))
    return group


def _covered(tried: Floats, taken: Floats) -> Floats:
    """For each tried box, the most that it and a taken box share, as a part of the smaller."""
    overlap = boxes.pairwise_iou(tried, taken)
    areas = boxes.area(tried)[:, None], boxes.area(taken)
    shared = overlap / (1 + overlap) * (areas[0] + areas[1])
    return np.asarray((shared / np.minimum(*areas)).max(axis=1, initial=0))


def _place(group: Group, taken: Floats, rng: Random) -> None:
    """Move a group to where it is in full view and overlaps the `taken` boxes only a little."""
    nearest, farthest = next(
        (_DEPTHS[figure.name] for figure in group.figures if figure.name in _DEPTHS), (10, 110)
    )
    low, high = extent([shape for figure in group.figures for shape in figure.shapes])
    flip, stretch = rng.choice([-1, 1]), rng.uniform(0.92, 1.1)
    left, right = sorted((low.real * flip * stretch, high.real * flip * stretch))
    spots = []
    for attempt in range(80):
        y = rng.uniform(nearest, farthest)
        scale = (1.25 - y / 500 - attempt / 300) * rng.uniform(0.88, 1.12)
        scale = min(scale, (HEIGHT - 3 - y) / high.imag)
        y = max(y, 2 - low.imag * scale)
        x = rng.uniform(2 - left * scale, WIDTH - 2 - right * scale)
        top, bottom = HEIGHT - y - high.imag * scale, HEIGHT - y - low.imag * scale
        spots.append((x + left * scale, top, x + right * scale, bottom, x, y, scale))
    # The first spot that is clear enough, or else the clearest. Later attempts are smaller.
    covered = _covered(np.array(spots)[:, :4], taken)
    x, y, scale = spots[np.maximum(covered, _WELCOME_OVERLAP).argmin()][4:]

    group.foot, across = complex(x, y), flip * stretch * scale
    for shapes in (group.props, *(figure.shapes for figure in group.figures)):
        for index, shape in enumerate(shapes):
            points = [complex(x + p.real * across, y + p.imag * scale) for p in shape.points]
            shapes[index] = replace(shape, points=points, width=shape.width * scale)


def _cast(place: Place, dealer: Dealer, rng: Random) -> list[Group]:
    groups: list[Group] = []
    taken, room = np.empty((0, 4)), rng.choice([3, 4, 4, 5, 5, 6])
    while room:
        acts = [act for act in _ACTS if len(act[::2]) <= room and place.absent.isdisjoint(act)]
        (act,) = rng.choices(acts, [_ACTS[act] for act in acts])
        groups.append(_pose(act, room - len(act[::2]), dealer, rng))
        room -= len(groups[-1].figures)
    # Large groups go first, while there is still space for them.
    for group in sorted(groups, key=lambda group: -sum(_area(f) for f in group.figures)):
        _place(group, taken, rng)
        taken = np.vstack([taken, [figure.box for figure in group.figures]])
    return groups


def _area(figure: Figure) -> float:
    return float(boxes.area(np.array(figure.box)))


def _neighbours(groups: list[Group]) -> list[Relation]:
    """Pairs that stand side by side, whether posed so or by chance."""
    figures = [figure for group in groups for figure in group.figures]
    related = {(subject, target) for group in groups for subject, _, target in group.relations}
    pairs = []
    for a, b in permutations(figures, 2):
        if (a.name, "next to", b.name) in _ACTS and (a, b) not in related:
            (left_a, _, right_a, foot_a), (left_b, _, right_b, foot_b) = a.box, b.box
            if max(left_a - right_b, left_b - right_a) < 45 and abs(foot_a - foot_b) < 22:
                pairs.append((a, "next to", b))
    return pairs


def _clutter(place: Place, rng: Random) -> Group:
    group = Group(foot=complex(rng.uniform(0, WIDTH), rng.uniform(0, GROUND - 25)))
    rng.choice(place.clutter)(Pen(group.props).at(group.foot, scale=rng.uniform(0.7, 1.1)), rng)
    return group


def draw_scene(dealer: Dealer, rng: Random) -> Scene:
    place, backdrop = rng.choice(PLACES), Pen()
    place.backdrop(backdrop, rng)
    canvas = Image.new("RGB", (WIDTH * ZOOM, HEIGHT * ZOOM))
    paint.paint_flat(canvas, backdrop.shapes)
    groups = _cast(place, dealer, rng)
    clutter = [_clutter(place, rng) for _ in range(rng.randint(3, 6))]
    for group in sorted(groups + clutter, key=lambda group: -group.foot.imag):
        for shapes in [figure.shapes for figure in group.figures] or [group.props]:
            low, high = extent(shapes)
            if low.imag < group.foot.imag + 15:
                centre = complex((low + high).real / 2, low.imag + 2)
                paint.paint_shadow(canvas, centre, (high - low).real)
        paint.paint_flat(canvas, group.props)
        for figure in group.figures:
            paint.paint_figure(canvas, figure.shapes, figure.look, rng)
    return Scene(
        canvas.reduce(ZOOM),
        [figure for group in groups for figure in group.figures],
        [relation for group in groups for relation in group.relations] + _neighbours(groups),
    )
