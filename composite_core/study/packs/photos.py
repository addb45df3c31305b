"""What a model may look at in a study that came from a pack: originals, and never previews."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

import pandas as pd
from PIL import Image

from composite_core.datasets.images import read_image
from composite_core.errors import InputError
from composite_core.features.extraction import Extractor
from composite_core.features.photos import Photo
from composite_core.study.packs.layout import Pack
from composite_core.study.packs.pictures import picture_file

NEEDS_ORIGINALS = (
    "This needs the original photos, and a pack holds only small copies. If you have them, run "
    "composites relink with this study's name and their folder."
)


@dataclass(frozen=True)
class PackedPhoto(Photo):
    """`digest` is the packed study's own, and `original` that of the file that was imported."""

    original: str
    pack: Pack

    def open(self, at_least: int | None = None) -> Image.Image:
        if self.pack.ready_made:
            return read_image(picture_file(self.pack, self.path, self.original), at_least=at_least)
        if not Path(self.path).exists():
            raise InputError(NEEDS_ORIGINALS)
        return Photo.open(replace(self, digest=self.original), at_least)


@dataclass(frozen=True)
class NoOriginals(Extractor):
    """Refuses before a model is downloaded that would have nothing to look at."""

    def _network(self) -> NoReturn:
        raise InputError(NEEDS_ORIGINALS)


def has_originals(pack: Pack, images: pd.DataFrame) -> bool:
    return pack.ready_made or all(Path(path).exists() for path in images["path"])
