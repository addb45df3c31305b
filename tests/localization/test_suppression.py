import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import nms

from composite_core.localization.suppression import best_per_image


@given(st.integers(0, 10_000), st.sampled_from([0.2, 0.4, 1.0]))
def test_suppression_equals_torchvisions(seed, overlap):
    random = np.random.default_rng(seed)
    corners = random.random((61, 2))
    boxes = np.hstack([corners, corners + 0.2 + random.random((61, 2))]).astype(np.float32)
    scores = random.normal(size=61).astype(np.float32)
    spans = np.array([[0, 1], [1, 20], [20, 61]])
    best = best_per_image(spans, boxes.T.copy(), scores, 8, overlap, -np.inf)
    for (start, stop), rows in zip(spans, best, strict=True):
        kept = nms(torch.tensor(boxes[start:stop]), torch.tensor(scores[start:stop]), overlap)
        assert rows[rows >= 0].tolist() == (kept[:8] + start).tolist()
