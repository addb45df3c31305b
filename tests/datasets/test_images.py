import hashlib
import io
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image, ImageOps

from composite_core.datasets import images
from composite_core.datasets.images import file_digest, inspect_photo, read_image
from composite_core.errors import InputError
from tests.damage import damaged, repeatedly

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8))


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_turned_as_pillow_turns_them(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"photo.{suffix}", Image.Exif()
    exif[274] = orientation
    NOISE.save(path, exif=exif)
    with Image.open(path) as file:
        expected = ImageOps.exif_transpose(file)
    assert expected.size == ((40, 60) if orientation >= 5 else (60, 40))
    assert np.array_equal(read_image(path), expected)
    photo = inspect_photo(path)
    assert (photo.width, photo.height, photo.orientation) == (*expected.size, orientation)


@pytest.mark.parametrize(
    ("image", "format", "colour"),
    [
        (Image.new("L", (8, 8), 77), "PNG", (77, 77, 77)),
        (Image.new("1", (8, 8), 1), "BMP", (255, 255, 255)),
        (Image.new("I;16", (8, 8), 100 * 257), "PNG", (100, 100, 100)),
        (Image.new("I;16", (8, 8), 100 * 257), "TIFF", (100, 100, 100)),
        (Image.new("F", (8, 8), 0.2), "TIFF", (51, 51, 51)),
        (Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG", (0, 255, 255)),
        (Image.new("RGB", (8, 8), (255, 0, 0)).quantize(), "GIF", (255, 0, 0)),
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "WEBP", (255, 255, 255)),
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)).quantize(), "PNG", (255, 255, 255)),
        (Image.new("LA", (8, 8), (0, 128)), "PNG", (127, 127, 127)),
    ],
)
def test_every_mode_keeps_its_colour(image, format, colour):
    file = io.BytesIO()
    image.save(file, format)
    assert read_image(file).getpixel((4, 4)) == pytest.approx(colour, abs=2)


def test_a_reduced_jpeg_is_never_below_the_size_asked_for(photo):
    assert read_image(photo("a.jpg", (800, 400)), at_least=90).size == (200, 100)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "bmp", "gif"])
@pytest.mark.parametrize("kept", [0, 0.05, 0.7])
@pytest.mark.parametrize("read", [read_image, inspect_photo])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_truncated_file_is_named(tmp_path, suffix, kept, read):
    path = tmp_path / f"cut.{suffix}"
    NOISE.save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=f"cut.{suffix}"):
        read(path)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM"])
@pytest.mark.filterwarnings("ignore")
@repeatedly(20)
def test_damage_gives_our_error_or_a_photo(format, random):
    gradient = Image.linear_gradient("L").resize((6, 4)).convert("RGB")
    gradient.save(file := io.BytesIO(), format)
    assert np.asarray(read_image(file), int) == pytest.approx(np.asarray(gradient, int), abs=8)
    with suppress(InputError):
        assert read_image(io.BytesIO(damaged(file.getvalue(), random))).mode == "RGB"


def test_too_many_pixels_are_refused(photo, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 7999)
    with pytest.raises(InputError, match="more than 7,999 pixels"):
        read_image(photo("a.png"))


def test_the_digest_is_of_the_bytes(photo):
    path = photo("a.png")
    assert file_digest(path) == hashlib.sha256(path.read_bytes()).hexdigest()
