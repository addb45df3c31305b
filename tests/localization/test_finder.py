from types import SimpleNamespace

import numpy as np

from composite_core.composites import Composite
from composite_core.features.candidates import Candidates
from composite_core.localization.finder import Finder
from composite_core.localization.pairs import TOP_IMAGE_MIN_PAIRS

PHOTOS, BOXES, LIKELY = 500, 6, 400


def test_among_many_photos_each_keeps_its_best_pair_and_the_likely_ones_more():
    composite = Composite("person", predicate="on", target="horse")
    image = np.repeat(np.arange(PHOTOS), BOXES)
    left = np.tile(np.arange(BOXES, dtype=np.float32), PHOTOS)
    apart = np.column_stack([left, 0 * left, left + 1, 0 * left + 1])
    random = np.random.default_rng(0)
    # Every pair scores below the floor, so only the minimum counts apply.
    scores = {word: -random.random(len(image), np.float32) - 9 for word in ("person", "horse")}
    trainer = SimpleNamespace(
        log_probabilities=lambda concepts, _: [scores[one.object] for one in concepts]
    )
    anywhere = SimpleNamespace(log_probability=lambda *_: 0)
    candidates = Candidates(image, 0 * image, apart, 0 * left, apart)
    finder = Finder(candidates, True, trainer, None, anywhere, None, [])

    (found,) = finder.find([composite], ["independent"])

    person, horse = (own.reshape(PHOTOS, BOXES) for own in scores.values())
    pairs = (person[:, :, None] + horse[:, None, :])[:, ~np.eye(BOXES, dtype=bool)]
    expected = -np.sort(-pairs)[:, :TOP_IMAGE_MIN_PAIRS]
    unlikely = np.argsort(-person.max(axis=1) - horse.max(axis=1))[LIKELY:]
    expected[unlikely, 1:] = -np.inf
    np.testing.assert_allclose(found.detections.score, expected)
