"""Recall and false matches of the near-duplicate search, on real photos with synthetic copies."""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image, ImageEnhance, ImageOps

from composite_core.datasets.image_matching import find_image_matches
from composite_core.datasets.images import read_image

DATA_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "data"
IMAGE_COUNT = 500
SOURCE_COUNT = 20
RANDOM = np.random.default_rng(1)


def crop_randomly(image: Image.Image, fraction: float) -> Image.Image:
    left, top = RANDOM.random(2) * fraction * image.size
    width, height = (1 - fraction) * np.array(image.size)
    return image.crop((left, top, left + width, top + height))


def add_noise(image: Image.Image) -> Image.Image:
    pixels = np.asarray(image)
    noisy = pixels + RANDOM.normal(0, 12, pixels.shape)
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


TRANSFORMS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "recompressed": lambda image: image,
    "half size": lambda image: image.reduce(2),
    "mirrored": ImageOps.mirror,
    "quarter turn": lambda image: image.rotate(90, expand=True),
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.25),
    "noisy": add_noise,
    "grey": lambda image: image.convert("L"),
    "cropped 5%": lambda image: crop_randomly(image, 0.05),
    "cropped 10%": lambda image: crop_randomly(image, 0.1),
    "cropped 20%": lambda image: crop_randomly(image, 0.2),
    "rotated 5 degrees": lambda image: image.rotate(5, Image.Resampling.BILINEAR),
}


def measure_search(image_directory: Path, copy_directory: Path) -> dict[str, int]:
    """Return the number of copies found per transform, and print the matches between originals."""
    paths = [str(path) for path in sorted(image_directory.rglob("*.jpg"))[-IMAGE_COUNT:]]
    for match in (original_matches := find_image_matches(paths)):
        print(paths[match.index], paths[match.earlier_index], f"{match.correlation:.3f}")
    counts = {"matches between originals": len(original_matches)}
    sources = RANDOM.choice(len(paths), SOURCE_COUNT, replace=False)
    for name, transform in TRANSFORMS.items():
        copies = [str(copy_directory / f"{source}.jpg") for source in sources]
        for source, copy in zip(sources, copies, strict=True):
            transform(read_image(paths[source])).save(copy, quality=50)
        matches = find_image_matches(paths + copies, len(paths))
        counts[name] = sum(sources[m.index - len(paths)] == m.earlier_index for m in matches)
    return counts


if __name__ == "__main__":
    data_directory = Path(sys.argv[1]) if sys.argv[1:] else DATA_DIRECTORY
    with TemporaryDirectory() as directory:
        results = {
            name: measure_search(data_directory / name, Path(directory))
            for name in ("apascal", "vrd", "cub", "catalogue")
        }
    print(f"Of {SOURCE_COUNT} copies, among {IMAGE_COUNT} photos:\n{pd.DataFrame(results)}")
