"""Feature vectors for whole photos and for boxes in them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from composite_core.arrays import Arrays, Floats
from composite_core.features.photos import Photo, PhotoCache
from composite_core.features.precision import get_precision
from composite_core.features.pretrained import PINNED_REVISIONS
from composite_core.parallel import chunks

if TYPE_CHECKING:
    from composite_core.features.backbone import Backbone

VERSION = 1


@dataclass(frozen=True)
class Extractor:
    """A backbone at one size. With `crops`, each box goes through the network by itself."""

    backbone: str
    size: int
    crops: bool = False

    @property
    def key(self) -> tuple[object, ...]:
        """Everything that a feature depends on besides the image, for cache keys."""
        return *self._network_key, self.crops

    @property
    def token_maps(self) -> PhotoCache:
        def start() -> Callable[[Sequence[Photo]], list[Arrays]]:
            network = self._network()

            def compute(photos: Sequence[Photo]) -> list[Arrays]:
                size = network.input_size(photos[0].width, photos[0].height, self.size)
                maps = network.token_maps([photo.open(self.size) for photo in photos], size)
                return [{"tokens": tokens} for tokens in maps]

            return compute

        return PhotoCache("tokens", self._network_key, "Looking at photos", start)

    @property
    def whole_photos(self) -> PhotoCache:
        def start() -> Callable[[Sequence[Photo]], list[Arrays]]:
            network = self._network()
            return lambda photos: [
                {"vector": vector}
                for vector in network.vectors([photo.open(self.size) for photo in photos])
            ]

        return PhotoCache("whole", self._network_key, "Looking at photos", start, 4, any_shape=True)

    def regions(self, photo: Photo, boxes: Floats) -> Floats:
        """Unit vectors for boxes in pixels: (n, 4) gives (n, dimensions). There must be a box."""
        if not self.crops:
            from composite_core.features.pooling import pool_regions

            return pool_regions(self.token_maps[photo]["tokens"], boxes / photo.scale)
        picture = photo.open()
        outward = np.hstack([np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:])]).astype(int).tolist()
        return np.concatenate(
            [
                self._network().vectors([picture.crop(box) for box in batch])
                for batch in chunks(outward, 16)
            ]
        )

    @property
    def _network_key(self) -> tuple[object, ...]:
        """`size` also matters for whole images: it sets the scale at which a JPEG is decoded."""
        revision = PINNED_REVISIONS.get(f"timm/{self.backbone.removeprefix('timm/')}")
        return VERSION, self.backbone, revision, get_precision(), self.size

    def _network(self) -> Backbone:
        from composite_core.features.backbone import load_backbone

        return load_backbone(self.backbone)
