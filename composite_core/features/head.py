"""A small network that proposes boxes from a token map, trained on a study's own boxes."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from composite_core.arrays import Floats
from composite_core.features.hardware import device, get_dtype
from composite_core.features.photos import Photo, PhotoCache

WIDTH = 96
BATCH = 4
STRETCH = 20
# Each token has four anchors for small boxes, one for medium and one for large. In token units:
# x and y within the token, the size that it starts from, and the range of sizes that it learns.
_ANCHORS = torch.tensor(
    [
        *((x, y, 2.0, 0.0, 4.0) for x in (0.25, 0.75) for y in (0.25, 0.75)),
        (0.5, 0.5, 6.0, 3.0, 10.0),
        (0.5, 0.5, 14.0, 8.0, math.inf),
    ]
)


class Head(nn.Module):
    """Gives each anchor a box, and the log odds whose probability estimates that box's IoU.

    Convolutions see only so far. So each token also attends to the tokens of its own object, and
    is told their centre and spread, which says most of what there is to know about a large box.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(channels, WIDTH, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.GroupNorm(8, WIDTH), nn.GELU(), nn.Conv2d(WIDTH, WIDTH, 3, 1, step, step)
            )
            for step in (1, 2, 1, 1)
        )
        self.affinity = nn.Conv2d(WIDTH, 2 * 2 * 16, 1)
        self.extent = nn.Conv2d(2 * 4, WIDTH, 1)
        self.out = nn.Sequential(
            nn.GroupNorm(8, WIDTH), nn.GELU(), nn.Conv2d(WIDTH, 5 * len(_ANCHORS), 1)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """(photos, rows, columns, channels) give (photos, rows, columns, anchors, 5)."""
        with torch.autocast(device().type, torch.bfloat16, get_dtype() == torch.bfloat16):
            tokens = functional.layer_norm(tokens, tokens.shape[-1:])
            hidden = self.reduce(tokens.permute(0, 3, 1, 2))
            for number, block in enumerate(self.blocks):
                hidden = hidden + block(hidden)
                if number == 1:
                    hidden = hidden + self.extent(self._extents(hidden))
            raw = self.out(hidden)
        return raw.float().permute(0, 2, 3, 1).unflatten(-1, (len(_ANCHORS), 5))

    def _extents(self, hidden: Tensor) -> Tensor:
        # Keys at half the resolution make attention four times cheaper.
        queries, keys = self.affinity(hidden).float().chunk(2, dim=1)
        rows, columns = hidden.shape[2:]
        here = _grid(rows, columns).permute(2, 0, 1)[None] / 8
        keys, there = (functional.avg_pool2d(x, 2, ceil_mode=True) for x in (keys, here))
        queries, keys = (x.flatten(2).unflatten(1, (2, -1)) for x in (queries, keys))
        here, there = here.flatten(2), there.flatten(2)
        with torch.autocast(device().type, enabled=False):
            attention = (keys.mT / 2 @ queries).softmax(dim=-2)
            centre, square = (torch.cat([there, there**2], dim=1) @ attention).chunk(2, dim=2)
            spread = (square - centre**2).clamp(min=0).add(0.005).log() / 2
        return torch.cat([centre - here, spread], dim=2).flatten(1, 2).unflatten(2, (rows, columns))


def _grid(rows: int, columns: int) -> Tensor:
    """(rows, columns, 2) of x and y."""
    axes = (torch.arange(size, device=device(), dtype=torch.float32) for size in (columns, rows))
    return torch.stack(torch.meshgrid(*axes, indexing="xy"), dim=-1)


def _anchors(rows: int, columns: int) -> Tensor:
    """(rows * columns * anchors, 5), laid out as `_ANCHORS` is."""
    corners = functional.pad(_grid(rows, columns), (0, 3))
    return (corners[:, :, None] + _ANCHORS.to(device())).flatten(0, 2)


def _boxes(raw: Tensor, anchors: Tensor) -> Tensor:
    centre = anchors[:, :2] + raw[:, :2] * anchors[:, 2:3] / 4
    half = anchors[:, 2:3] / 2 * (raw[:, 2:4] / 2).clamp(-3, 2).exp()
    return torch.cat([centre - half, centre + half], dim=1)


def decode(raw: Tensor) -> tuple[Tensor, Tensor]:
    """One photo's output as boxes, in fractions of the photo, and their confidences."""
    rows, columns = raw.shape[:2]
    flat = raw.flatten(0, 2)
    boxes = _boxes(flat, _anchors(rows, columns)) / raw.new_tensor([columns, rows] * 2)
    return boxes.clamp(0, 1), (flat[:, 4] - 4).sigmoid()


def _loss(raw: Tensor, truth: Tensor) -> Tensor:
    """One photo's loss. Anchors near a box's centre learn it, and every box counts alike."""
    rows, columns = raw.shape[:2]
    flat, anchors = raw.flatten(0, 2), _anchors(rows, columns)
    log_odds, quality, box_loss = flat[:, 4] - 4, raw.new_zeros(len(flat)), raw.new_zeros(())
    weight = torch.ones_like(quality)
    if len(truth):
        truth = truth * raw.new_tensor([columns, rows] * 2)
        sides = truth[:, 2:] - truth[:, :2]
        size = sides.prod(dim=1).sqrt()
        reach = (0.25 * sides).clamp(min=0.5)
        offsets = (anchors[:, None, :2] - (truth[:, :2] + sides / 2)).abs() / reach
        distance = offsets.amax(dim=2) + 9 * ((size < anchors[:, 3:4]) | (size > anchors[:, 4:5]))
        nearest, owner = distance.min(dim=1)
        chosen = (nearest <= 1).nonzero()[:, 0]
        owner = owner[chosen]
        share = torch.bincount(owner)[owner] ** -0.75
        boxes = _boxes(flat[chosen], anchors[chosen])
        misses = generalized_box_iou_loss(boxes, truth[owner])
        box_loss = (share * misses).sum()
        quality[chosen] = (1 - misses.detach()).clamp(min=0)
        weight[chosen] = 4 * share
    entropy = functional.binary_cross_entropy_with_logits(log_odds, quality, reduction="none")
    focus = (log_odds.detach().sigmoid() - quality).abs()
    return 2 * box_loss + 0.5 * (weight * focus * entropy).sum()


def train_head(
    head: nn.Module,
    tokens: PhotoCache,
    examples: Sequence[tuple[Photo, Floats]],
    stretches: int,
    seed: int,
) -> Iterator[None]:
    """Train on photos and their boxes, in fractions, pausing after every STRETCH steps."""
    random = np.random.default_rng(seed)
    steps = stretches * STRETCH
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, steps, pct_start=0.1)
    epochs = [random.permutation(len(examples)) for _ in range(steps * BATCH // len(examples) + 1)]
    for stretch in np.concatenate(epochs)[: steps * BATCH].reshape(stretches, STRETCH, BATCH):
        for batch in stretch:
            for photo, boxes in (examples[position] for position in batch):
                # One photo at a time: they differ in shape, and one fits a core's cache.
                token_map = torch.from_numpy(tokens[photo]["tokens"]).to(device(), get_dtype())
                # Dropping channels holds off overfitting, where there are only hundreds of photos.
                kept = torch.from_numpy(random.random(token_map.shape[-1]) > 0.1).to(token_map)
                raw = head((token_map * kept)[None])[0]
                _loss(raw, torch.from_numpy(boxes).to(raw)).backward()
            nn.utils.clip_grad_norm_(head.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        yield
