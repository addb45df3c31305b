"""The one way that a photo becomes pixels."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from composite_core.datasets.colour_profiles import convert_to_srgb
from composite_core.errors import InputError

MAX_PIXELS = 120_000_000
# Naming the formats keeps Pillow from handing a PostScript file to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM", "JPEG2000")
PHOTO_SUFFIXES = {".heic"} | {
    suffix for suffix, format in Image.registered_extensions().items() if format in _FORMATS
}
_TURN_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

Source = Path | str | BinaryIO


@dataclass(frozen=True)
class Photo:
    """A readable file: its upright size, and the EXIF orientation (1 to 8) of its stored pixels."""

    width: int
    height: int
    orientation: int
    digest: str


def read_image(source: Source, at_least: int | None = None) -> Image.Image:
    """The upright sRGB image, with anything transparent on white.

    With `at_least`, a JPEG may come back smaller than its file, with neither side below that.
    """
    with _opened(source) as image:
        if at_least:
            image.draft(None, (at_least, at_least))
        image.load()
        turn = _TURN_UPRIGHT.get(_orientation(image))
        pixels = _rgb(image)
    return pixels if turn is None else pixels.transpose(turn)


def inspect_photo(path: Path) -> Photo:
    """Decode the whole file, as cheaply as its format allows, to learn that it can be used."""
    with _opened(path) as image:
        # Pillow turns a TIFF upright as it loads, and then forgets the orientation.
        stated = _orientation(image)
        width, height = image.size
        image.draft(None, (1, 1))
        image.load()
        if _orientation(image) >= 5:
            width, height = height, width
        return Photo(width, height, stated, file_digest(path))


def file_digest(path: Path | str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _opened(source: Source) -> Iterator[Image.Image]:
    name = source if isinstance(source, Path | str) else getattr(source, "name", "The photo")
    too_large = f"{name} has more than {MAX_PIXELS:,} pixels. Save a smaller copy."
    try:
        with Image.open(source, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(too_large)
            yield image
    except InputError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(too_large) from error
    except FileNotFoundError as error:
        raise InputError(f"{name} is missing. Was it moved or renamed?") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name} is empty or not a photo. Save it as JPEG or PNG.") from error
    except Exception as error:  # On damaged bytes, Pillow's decoders raise errors of any kind.
        raise InputError(f"{name} cannot be read ({error}). Copy it again.") from error


def _orientation(image: Image.Image) -> int:
    value = image.getexif().get(ExifTags.Base.Orientation)
    return int(value) if value in _TURN_UPRIGHT else 1


def _rgb(image: Image.Image) -> Image.Image:
    icc_profile = image.info.pop("icc_profile", None)
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips at 255, which turns a 16-bit photo white.
        values = np.nan_to_num(np.asarray(image, np.float32))
        white = 1 if image.mode == "F" and values.max() <= 1 else 255
        white = 65535 if image.mode.startswith("I;16") or values.max() > 255 else white
        image = Image.fromarray((values * (255 / white)).clip(0, 255).round().astype(np.uint8))
    if icc_profile and isinstance(icc_profile, bytes):
        image = convert_to_srgb(image, icc_profile)
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return image.convert("RGB")
