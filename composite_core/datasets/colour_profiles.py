"""Conversion of pixels with an embedded ICC profile to sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

_SRGB_MEAN_TOLERANCE = 1.0
"""In 8-bit levels. Variants of sRGB differ by rounding; Display P3 and Adobe RGB by far more."""
_MAX_CACHED_PROFILES = 16


def convert_to_srgb(image: Image.Image, icc_profile: bytes) -> Image.Image:
    """Return `image` as sRGB, with its alpha channel if it has one.

    `image` itself is returned if `icc_profile` is sRGB, is corrupt, or is for another colour
    space. Browsers ignore such a profile too.
    """
    mode = {"CMYK": "CMYK", "L": "L", "LA": "L", "1": "L"}.get(image.mode, "RGB")
    if (transform := _build_transform(icc_profile, mode)) is None:
        return image
    if not image.has_transparency_data:
        return transform.apply(image.convert(mode))
    rgba = image.convert("RGBA")
    converted = transform.apply(rgba.convert(mode))
    converted.putalpha(rgba.getchannel("A"))
    return converted


@lru_cache(maxsize=_MAX_CACHED_PROFILES)
def _build_transform(icc_profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the transform from `mode` to sRGB, or None if there is none or it changes nothing."""
    try:
        source = ImageCms.getOpenProfile(io.BytesIO(icc_profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    channel_count = Image.getmodebands(mode)
    grid = np.indices([16] * channel_count, np.uint8).reshape(channel_count, -1).T * 17
    probe = Image.frombytes(mode, (len(grid), 1), grid.tobytes())
    difference = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(difference).mean() > _SRGB_MEAN_TOLERANCE else None
