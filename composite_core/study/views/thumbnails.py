"""Small JPEGs of a study's photos, found by image id and never by path."""

import io
import math
import textwrap
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from pathlib import Path

import pandas as pd
from PIL import Image

from composite_core.datasets.images import read_image
from composite_core.errors import InputError
from composite_core.study.packs.layout import Pack
from composite_core.study.packs.pictures import picture_file
from composite_core.study.store import Store, folder_of

SIZES = range(16, 2049)
"""What the longer side can be, in pixels."""


def photo_table(study: str) -> pd.DataFrame:
    """The study's images by id, read again only when its tables change."""
    tables = folder_of(study) / "dataset"
    stamp = tables.stat().st_mtime_ns if tables.exists() else 0
    return _photo_table(study, (tables, stamp))


@lru_cache(maxsize=8)
def _photo_table(study: str, stamp: object) -> pd.DataFrame:
    return Store(study).dataset.images.set_index("id")


def thumbnail(study: str, image: str, box: Sequence[float] | None = None, size: int = 160) -> bytes:
    """The photo, or the part inside `box` (x1, y1, x2, y2), at most `size` on its longer side."""
    photos = photo_table(study)
    if image not in photos.index:
        raise InputError(f'The study "{study}" has no image "{image}".')
    if size not in SIZES:
        raise InputError(f"A thumbnail's size cannot be {size}. Choose {SIZES[0]} to {SIZES[-1]}.")
    width, height = photos.loc[image, ["width", "height"]]
    x1, y1, x2, y2 = _inside((0, 0, width, height) if box is None else box, width, height)
    shrink = min(1.0, size / max(x2 - x1, y2 - y1))
    if not (file := _file(study, image)).exists():
        raise InputError(f"{file} is missing. If photos were moved, find them on the Data page.")
    pixels = read_image(file, at_least=math.ceil(shrink * min(width, height)))
    x, y = pixels.width / width, pixels.height / height
    shape = max(1, round((x2 - x1) * shrink)), max(1, round((y2 - y1) * shrink))
    within = x1 * x, y1 * y, min(x2 * x, pixels.width), min(y2 * y, pixels.height)
    return jpeg(pixels.resize(shape, Image.Resampling.BICUBIC, within, reducing_gap=2))


def stand_in(study: str, image: str) -> str | None:
    """An SVG tile: with its name for an image that never had a photo, or for one that is lost."""
    digest = photo_table(study)["digest"].get(image)
    if digest is None or (digest and _file(study, image).exists()):
        return None
    lines = textwrap.wrap("Photo missing" if digest else image[-48:], 12)
    rows = "".join(
        f'<text x="50" y="{55 + 16 * (n - (len(lines) - 1) / 2)}">{escape(line)}</text>'
        for n, line in enumerate(lines)
    )
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100" width="100" height="100" '
        'font-family="sans-serif" font-size="13" text-anchor="middle" fill="#80838c">'
        f'<rect width="100" height="100" fill="#92959e22"/>{rows}</svg>'
    )


def jpeg(pixels: Image.Image) -> bytes:
    encoded = io.BytesIO()
    pixels.save(encoded, "JPEG", quality=85)
    return encoded.getvalue()


def _file(study: str, image: str) -> Path:
    path, digest = photo_table(study).loc[image, ["path", "digest"]]
    return picture_file(Pack.of(folder_of(study)), path, digest)


def _inside(box: Sequence[float], width: int, height: int) -> tuple[float, float, float, float]:
    if len(box) == 4:
        x1, y1, x2, y2 = max(box[0], 0), max(box[1], 0), min(box[2], width), min(box[3], height)
        if x1 < x2 and y1 < y2:
            return x1, y1, x2, y2
    raise InputError(f"A box is x1, y1, x2, y2, and covers part of the {width} × {height} photo.")
