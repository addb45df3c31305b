"""Which boxes of the training photos detectors learn from."""

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.datasets.boxes import union
from composite_core.datasets.labels import Labels
from composite_core.datasets.tables import TEST_FOLD
from composite_core.detectors.examples import same_image
from composite_core.features.candidates import Candidates

VERSION = 1
CONFIDENT = 24
OTHERS = 16
PAIRS = 16


def training_rows(proposals: Candidates) -> Ints:
    """Each photo's most confident proposals, and an even share of the rest."""
    rows = []
    for span in proposals.image_rows.values():
        own = np.arange(span.start, span.stop)
        rest = own[CONFIDENT:]
        rows += [own[:CONFIDENT], rest[:: max(1, -(-len(rest) // OTHERS))]]
    return np.concatenate(rows)


def training_unions(proposals: Candidates, labels: Labels) -> tuple[Ints, Floats]:
    """Images and boxes: around each relation, and around random pairs of regions and proposals."""
    random = np.random.default_rng(0)

    def around_pairs(image: Ints, boxes: Floats) -> tuple[Ints, Floats]:
        first, second = same_image(image, image)
        first, second = first[first < second], second[first < second]
        chance = PAIRS / np.bincount(image[first])[image[first]]
        kept = random.random(len(first)) < chance
        return image[first[kept]], union(boxes[first[kept]], boxes[second[kept]])

    training = labels.fold[labels.image] != TEST_FOLD
    related = labels.pairs[training[labels.pairs[:, 0]]]
    spans = proposals.image_rows.values()
    confident = np.concatenate([np.arange(span.start, span.stop)[:CONFIDENT] for span in spans])
    images, boxes = zip(
        (labels.image[related[:, 0]], union(*labels.boxes[related.T])),
        around_pairs(labels.image[training], labels.boxes[training]),
        around_pairs(proposals.image[confident], proposals.boxes[confident]),
        strict=True,
    )
    distinct = np.unique(np.column_stack([np.concatenate(images), np.concatenate(boxes)]), axis=0)
    return distinct[:, 0].astype(np.int64), distinct[:, 1:]
