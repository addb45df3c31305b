"""From shapes to pixels: coats, shading and shadows."""

import math
from collections.abc import Sequence
from random import Random

from PIL import Image, ImageChops, ImageColor, ImageDraw

from composite_core.datasets.demo.pen import COAT, FAR_COAT, Pen, Shape, extent, polar

WIDTH, HEIGHT = 448, 336
ZOOM = 2
"""Pillow does not smooth edges, so scenes are drawn this much larger and then reduced."""

COLOURS = {
    "red": (222, 48, 46),
    "blue": (44, 108, 220),
    "green": (58, 166, 72),
    "yellow": (252, 206, 44),
    "white": (248, 247, 243),
    "black": (46, 46, 54),
    "brown": (160, 104, 58),
}
_SHADE = "#1c1830"
_SOFT_SPOT = Image.radial_gradient("L").point(lambda far: max(0, min(80, (176 - far) * 0.9)))
_DUSK = Image.linear_gradient("L").point(lambda down: down * 0.13)


def trace(
    image: Image.Image, shapes: Sequence[Shape], corner: complex, inks: Sequence[str | int]
) -> None:
    """Draw each shape in its ink on an image whose upper left is `corner`."""
    draw = ImageDraw.Draw(image)
    left, top = corner.real, corner.imag
    for shape, ink in zip(shapes, inks, strict=True):
        points = [((p.real - left) * ZOOM, (top - p.imag) * ZOOM) for p in shape.points]
        if not shape.width:
            draw.polygon(points, ink)
            continue
        width = max(1, round(shape.width * ZOOM))
        draw.line(points, ink, width)
        for point in points if width > 3 else ():
            draw.circle(point, (width - 1) / 2, ink)


def _stripes(pen: Pen, size: complex, rng: Random) -> None:
    gap, lean = rng.uniform(10, 12), rng.uniform(-0.3, 0.3) * size.imag
    for step in range(-5, int(size.real / gap) + 5):
        pen.line(COAT, gap * 0.4, [step * gap, complex(step * gap + lean, size.imag)])


def _spots(pen: Pen, size: complex, rng: Random) -> None:
    gap = rng.uniform(11, 14)
    for row in range(int(size.imag / gap) + 2):
        for column in range(int(size.real / gap) + 2):
            centre = complex(column - row % 2 / 2, row) * gap + polar(1.5, rng.uniform(0, 360))
            pen.dot(COAT, centre, gap * rng.uniform(0.22, 0.31))


def _grain(pen: Pen, size: complex, rng: Random) -> None:
    for y in range(0, int(size.imag), 4):
        wave = [complex(size.real * x / 6, y + rng.uniform(-1.3, 1.3)) for x in range(7)]
        pen.line(COAT, 1.4 if y % 12 == 0 else 0.5, wave)


def _glints(pen: Pen, size: complex, rng: Random) -> None:
    for x in range(-int(size.imag) - rng.randrange(60), int(size.real), 64):
        for offset, width in ((0, 13), (12, 2.5)):
            pen.line(COAT, width, [x + offset, x + offset + size.imag * (0.7 + 1j)])


def _mud(pen: Pen, size: complex, rng: Random) -> None:
    for _ in range(int(size.real * size.imag / 150)):
        height = rng.random() ** 1.5
        centre = complex(rng.uniform(0, size.real), height * size.imag * 0.75)
        pen.dot(COAT, centre, rng.uniform(1, 8 - 6 * height))


def _finish(layer: Image.Image, coat: Image.Image, look: Sequence[str], rng: Random) -> None:
    """Lay the look's material, pattern and dirt over the parts that `coat` marks."""
    contrast = "#2a2428" if {"white", "yellow", "brown"} & set(look) else "#fbf8f0"
    size = complex(*layer.size) / ZOOM
    for word, sketch, ink, opacity, where in (
        ("wooden", _grain, "#4e2c12", 190, coat),
        ("metal", _glints, "#dfeaf5", 95, coat),
        ("striped", _stripes, contrast, 255, coat),
        ("spotted", _spots, contrast, 255, coat),
        ("muddy", _mud, "#523a1e", 235, layer.getchannel("A")),
    ):
        if word in look:
            pen, marks = Pen(), Image.new("L", layer.size)
            sketch(pen, size, rng)
            trace(marks, pen.shapes, size.imag * 1j, [opacity] * len(pen.shapes))
            layer.paste(ink, mask=ImageChops.darker(marks, where))


def _coat_inks(look: Sequence[str], rng: Random) -> dict[str, str]:
    colour = next(COLOURS[word] for word in look if word in COLOURS)
    varied = [min(255, level + rng.randint(-7, 7)) for level in colour]
    return {
        paint: "#" + bytes(int(level * light) for level in varied).hex()
        for paint, light in ((COAT, 1), (FAR_COAT, 0.78))
    }


def paint_figure(
    canvas: Image.Image, shapes: Sequence[Shape], look: Sequence[str], rng: Random
) -> None:
    """Paint one object, lit from the upper left."""
    low, high = extent(shapes)
    corner, span = complex(low.real - 2, high.imag + 2), (high - low + 4 + 4j) * ZOOM
    size = math.ceil(span.real), math.ceil(span.imag)
    layer, coat, inks = Image.new("RGBA", size), Image.new("L", size), _coat_inks(look, rng)
    trace(layer, shapes, corner, [inks.get(shape.paint, shape.paint) for shape in shapes])
    trace(coat, shapes, corner, [255 * (shape.paint in inks) for shape in shapes])
    _finish(layer, coat, look, rng)

    solid = layer.getchannel("A")
    rim = ImageChops.subtract(solid, ImageChops.offset(solid, -3, -4), scale=6)
    layer.paste(_SHADE, mask=ImageChops.add(rim, _DUSK.resize(size, Image.Resampling.NEAREST)))
    canvas.paste(layer, (round(corner.real * ZOOM), round((HEIGHT - corner.imag) * ZOOM)), solid)


def paint_shadow(canvas: Image.Image, centre: complex, width: float) -> None:
    across, up = round(width * ZOOM * 0.62), round((4 + width * 0.05) * ZOOM)
    spot = _SOFT_SPOT.resize((2 * across, 2 * up), Image.Resampling.NEAREST)
    corner = round(centre.real * ZOOM) - across, round((HEIGHT - centre.imag) * ZOOM) - up
    canvas.paste(_SHADE, corner, spot)


def paint_flat(canvas: Image.Image, shapes: Sequence[Shape]) -> None:
    trace(canvas, shapes, HEIGHT * 1j, [shape.paint for shape in shapes])


def fade(pen: Pen, bottom: float, top: float, paints: tuple[str, str]) -> None:
    """A band across the scene that passes from one paint at the bottom to another at the top."""
    ends = list(zip(*map(ImageColor.getrgb, paints), strict=True))
    for step in range(24):
        paint = "#" + bytes(round(a + (b - a) * step / 23) for a, b in ends).hex()
        pen.block(paint, (bottom + (top - bottom) * step / 24) * 1j, WIDTH, (top - bottom) / 24)
