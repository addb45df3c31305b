"""Embedded ICC profiles, against a conversion that is computed from the primaries."""

import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageCms

from composite_core.datasets.images import read_image
from composite_core.study.views.thumbnails import jpeg

# Linear RGB to XYZ, adapted to D50 as ICC requires.
SRGB_TO_XYZ = np.array(
    [[0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.71410]]
)
P3_TO_XYZ = np.array(
    [[0.51512, 0.29198, 0.15710], [0.24120, 0.69225, 0.06657], [-0.00105, 0.04189, 0.78407]]
)
SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
PIXELS = np.random.default_rng(0).integers(60, 200, (4, 4, 3), np.uint8).repeat(8, 0).repeat(8, 1)


def build_profile(rgb_to_xyz):
    """Return the sRGB profile with other primaries. Display P3 has the same transfer curve."""
    profile = bytearray(SRGB_PROFILE)
    for tag, primary in zip((b"rXYZ", b"gXYZ", b"bXYZ"), rgb_to_xyz.T, strict=True):
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *np.round(primary * 65536).astype(int))
    return bytes(profile)


def convert_p3_to_srgb(pixels):
    values = pixels / 255
    linear = np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    linear = (linear @ np.linalg.solve(SRGB_TO_XYZ, P3_TO_XYZ).T).clip(0, 1)
    return 255 * np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def encode(image, format="PNG", **settings):
    image.save(file := io.BytesIO(), format, **settings)
    return file


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("at_least", [None, 16])
def test_display_p3_is_converted_to_srgb(format, at_least):
    source = Image.fromarray(PIXELS)
    untagged = np.asarray(read_image(encode(source, format), at_least))
    image = read_image(encode(source, format, icc_profile=build_profile(P3_TO_XYZ)), at_least)
    expected = convert_p3_to_srgb(untagged)
    assert np.abs(expected - untagged).mean() > 2
    assert np.abs(np.asarray(image) - expected).mean() < 0.5
    assert "icc_profile" not in Image.open(io.BytesIO(jpeg(image))).info


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_transparency_is_composited_after_the_conversion(mode):
    source = Image.new("RGBA", (2, 1), (200, 80, 60, 255))
    source.putpixel((1, 0), (0, 0, 0, 0))
    source = source.quantize() if mode == "P" else source
    pixels = np.asarray(read_image(encode(source, icc_profile=build_profile(P3_TO_XYZ))), int)
    assert pixels[0, 0] == pytest.approx(convert_p3_to_srgb(np.array([200, 80, 60])), abs=1)
    assert pixels[0, 1].tolist() == [255, 255, 255]


@pytest.mark.parametrize(
    "profile",
    [SRGB_PROFILE, build_profile(SRGB_TO_XYZ.round(3)), SRGB_PROFILE[:200], b"not a profile"],
    ids=["sRGB", "rounded sRGB", "truncated", "corrupt"],
)
def test_an_srgb_or_corrupt_profile_changes_no_pixel(profile):
    pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    assert np.array_equal(read_image(encode(Image.fromarray(pixels), icc_profile=profile)), pixels)


def test_an_rgb_profile_in_a_grey_image_is_ignored():
    file = encode(Image.new("L", (4, 4), 77), "JPEG", icc_profile=build_profile(P3_TO_XYZ))
    assert read_image(file).getpixel((0, 0)) == (77, 77, 77)
