"""One confidence for boxes from two sources, learnt from how well they fit the true boxes."""

import torch
from torch import Tensor, nn
from torchvision.ops import box_iou

Scored = tuple[Tensor, Tensor]
"""Boxes in fractions of the photo, and their confidences."""

CUES = 11
STEPS = 400


def new_mixer() -> nn.Module:
    return nn.Sequential(
        nn.Linear(CUES, 32),
        nn.GELU(),
        nn.Linear(32, 32),
        nn.GELU(),
        nn.Linear(32, 1),
        nn.Flatten(0),
    )


def cues(own: Scored, dense: Scored, pretrained: Scored) -> Scored:
    """The head's chosen boxes and the pretrained ones together, each with (CUES,) numbers.

    They say how sure a box's source is, how much each source's boxes agree with it, and its shape.
    """
    boxes, confidence = (torch.cat(pair) for pair in zip(own, pretrained, strict=True))
    sides = (boxes[:, 2:] - boxes[:, :2]).clamp(min=1e-3).log()
    columns = [confidence.logit(1e-4) / 4, torch.arange(len(boxes)) >= len(own[0]), *(sides.T / 2)]
    for others, sureness in (dense, pretrained):
        square = box_iou(boxes, others).nan_to_num().square()
        sharp = square * square * square
        columns += [(square * sureness).amax(1), (sharp * sureness).amax(1)]
        columns.append((sharp @ sureness).log1p())
    columns.append((square * pretrained[1] ** 8).amax(1))
    return boxes, torch.stack([column.float() for column in columns], dim=1)


def tightness(boxes: Tensor, truth: Tensor) -> Tensor:
    """What confidence should be: 0 up to an IoU of 0.3 with a true box, rising to 1 at 0.9."""
    best = box_iou(boxes, truth).amax(dim=1) if len(truth) else torch.zeros(len(boxes))
    return ((best - 0.3) / 0.6).clamp(0, 1)


def train_mixer(mixer: nn.Module, inputs: Tensor, targets: Tensor, seed: int) -> None:
    random = torch.Generator().manual_seed(seed)
    optimizer = torch.optim.Adam(mixer.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.03, STEPS)
    for batch in torch.randint(len(inputs), (STEPS, 2048), generator=random):
        nn.functional.binary_cross_entropy_with_logits(
            mixer(inputs[batch]), targets[batch]
        ).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
