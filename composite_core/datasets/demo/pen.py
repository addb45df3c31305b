"""Vector sketching. A point is a complex number, x + iy, with y upwards."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

COAT = "coat"
"""The paint of the parts that show an object's colour, pattern and material."""
FAR_COAT = "far coat"
"""The same in shade, for the far legs of an animal or the inside of a boat."""

Outline = str | Sequence[complex]
"""Points, or their text as in SVG: "0,0 10,5"."""

_CIRCLE = [cmath.rect(1, step * math.tau / 28) for step in range(28)]


@dataclass(frozen=True)
class Shape:
    """A filled polygon or, given a width, a line with round ends."""

    paint: str
    points: Sequence[complex]
    width: float = 0


def polar(length: float, degrees: float) -> complex:
    return cmath.rect(length, math.radians(degrees))


def extent(shapes: Sequence[Shape]) -> tuple[complex, complex]:
    """The lower left and upper right corners of the box around the shapes."""
    xs, ys = [], []
    for shape in shapes:
        across, up = [p.real for p in shape.points], [p.imag for p in shape.points]
        xs += [min(across) - shape.width / 2, max(across) + shape.width / 2]
        ys += [min(up) - shape.width / 2, max(up) + shape.width / 2]
    return complex(min(xs), min(ys)), complex(max(xs), max(ys))


@cache
def _parse(text: str) -> Sequence[complex]:
    return [complex(*map(float, pair.split(","))) for pair in text.split()]


@cache
def _rounded(text: str) -> Sequence[complex]:
    """Chaikin's corner cutting. A point given twice stays a corner."""
    points = _parse(text)
    for _ in range(2):
        edges = zip(points, [*points[1:], points[0]], strict=True)
        points = [a + (b - a) * share for a, b in edges for share in (0.25, 0.75)]
    return points


@dataclass(frozen=True)
class Pen:
    """Records shapes, back to front, in a frame of reference of its own."""

    shapes: list[Shape] = field(default_factory=list)
    origin: complex = 0
    unit: complex = 1

    def at(self, origin: complex, turn: float = 0, scale: float = 1) -> Pen:
        """A pen on the same sheet, moved, turned anticlockwise by degrees, and scaled."""
        return replace(self, origin=self.point(origin), unit=self.unit * polar(scale, turn))

    def point(self, local: complex) -> complex:
        return self.origin + self.unit * local

    def line(self, paint: str, width: float, outline: Outline) -> None:
        points = _parse(outline) if isinstance(outline, str) else outline
        placed = [self.origin + self.unit * point for point in points]
        self.shapes.append(Shape(paint, placed, width * abs(self.unit)))

    def polygon(self, paint: str, outline: Outline) -> None:
        self.line(paint, 0, outline)

    def blob(self, paint: str, outline: str) -> None:
        self.polygon(paint, _rounded(outline))

    def dot(self, paint: str, centre: complex, radius: float) -> None:
        self.line(paint, 2 * radius, [centre])

    def oval(self, paint: str, centre: complex, across: float, up: float) -> None:
        self.polygon(paint, [centre + complex(p.real * across, p.imag * up) for p in _CIRCLE])

    def block(self, paint: str, corner: complex, width: float, height: float) -> None:
        self.polygon(paint, [corner + p for p in (0, width, width + height * 1j, height * 1j)])
