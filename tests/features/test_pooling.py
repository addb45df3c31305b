import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from composite_core.features.pooling import RING, pool_regions

TOKENS = np.random.default_rng(0).normal(size=(5, 7, 6)).astype(np.float16)


def covered(box):
    """The area of each token that lies under the box."""
    x1, y1, x2, y2 = np.clip(box, 0, 1) * (7, 5, 7, 5)
    across = np.clip(np.minimum(np.arange(1, 8), x2) - np.maximum(np.arange(7), x1), 0, 1)
    down = np.clip(np.minimum(np.arange(1, 6), y2) - np.maximum(np.arange(5), y1), 0, 1)
    return np.outer(down, across)


@given(st.floats(0, 0.8), st.floats(0, 0.8), st.floats(0.001, 0.2), st.floats(0.001, 0.2))
def test_pooling_equals_the_area_weighted_mean(x, y, width, height):
    box = np.array([x, y, x + width, y + height])
    inside = covered(box)
    ring = covered(box + RING * np.array([-width, -height, width, height])) - inside
    expected = np.concatenate([np.tensordot(w / w.sum(), TOKENS, 2) for w in (inside, ring)])
    pooled = pool_regions(TOKENS, box[None])[0]
    np.testing.assert_allclose(pooled, expected / np.linalg.norm(expected), atol=1e-4)


def test_a_whole_photo_and_a_speck_are_unit_vectors():
    pooled = pool_regions(TOKENS, np.array([[0, 0, 1, 1], [0.9999, 0.9999, 1, 1]]))
    np.testing.assert_allclose(np.linalg.norm(pooled, axis=1), 1, atol=1e-5)
