"""A map of evidence as a picture to lay over its photo."""

import io

import numpy as np
from PIL import Image, ImageFilter

from composite_core.arrays import Floats

# Red, green, blue and opacity, from weak to strong. Lightness rises, so no hue has to be told.
_RAMP = np.array([(10, 5, 40, 170), (140, 40, 130, 160), (245, 110, 90, 170), (255, 255, 170, 190)])
_CELL = 4


def heat_overlay(evidence: Floats) -> bytes:
    """A translucent PNG: dark at the map's median and below, and brightest at its maximum."""
    low, high = float(np.median(evidence)), float(evidence.max())
    strength = (evidence - low) / max(high - low, 1e-9)
    stops = np.linspace(0, 1, len(_RAMP))
    pixels = np.stack([np.interp(strength, stops, channel) for channel in _RAMP.T], axis=-1)
    cells = Image.fromarray(pixels.astype(np.uint8))
    picture = cells.resize((cells.width * _CELL, cells.height * _CELL), Image.Resampling.NEAREST)
    encoded = io.BytesIO()
    picture.filter(ImageFilter.GaussianBlur(_CELL / 2)).save(encoded, "PNG")
    return encoded.getvalue()
