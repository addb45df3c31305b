"""Boxes from a detector that was trained on COCO. Its class names are not used."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch.nn.utils import fuse_conv_bn_weights
from torchvision.ops import box_convert

from composite_core.arrays import Arrays
from composite_core.errors import ModelError
from composite_core.features.backbone import as_batch
from composite_core.features.hardware import device, get_dtype
from composite_core.features.photos import Photo
from composite_core.features.pretrained import (
    DETR_REPOSITORY,
    PINNED_REVISIONS,
    configure_hub_client,
)

LONG_SIDE = 640


@cache
def load_detr() -> torch.nn.Module:
    from transformers import DetrForObjectDetection
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    configure_hub_client()
    try:
        # Given a directory, transformers sends no request of its own.
        for name in ("config.json", "model.safetensors"):
            path = hf_hub_download(
                DETR_REPOSITORY, name, revision=PINNED_REVISIONS[DETR_REPOSITORY]
            )
        model: torch.nn.Module = DetrForObjectDetection.from_pretrained(Path(path).parent)
    except Exception as error:  # The hub's client raises many types, including its HTTP library's.
        raise ModelError.from_download(DETR_REPOSITORY, error) from error
    _fold_normalization(model)
    return model.eval().to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]


def _fold_normalization(model: torch.nn.Module) -> None:
    """Fold each frozen batch norm into its convolution, which spares a pass over every map."""
    for parent in list(model.modules()):
        for (_, convolution), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(convolution, torch.nn.Conv2d) and hasattr(norm, "running_var"):
                stored = norm.state_dict()
                convolution.weight, convolution.bias = fuse_conv_bn_weights(
                    convolution.weight,
                    convolution.bias,
                    stored["running_mean"],
                    stored["running_var"],
                    1e-5,
                    stored["weight"],
                    stored["bias"],
                )
                convolution.to(get_dtype())
                setattr(parent, name, torch.nn.Identity())


@torch.inference_mode()
def detect(photos: Sequence[Photo]) -> list[Arrays]:
    """For photos of one shape: 100 boxes each, in fractions, with the chance of any object."""
    output = forward(pixels(photos))
    boxes = box_convert(output.pred_boxes.float(), "cxcywh", "xyxy").clamp(0, 1).cpu().numpy()
    confidences = (1 - output.logits.float().softmax(dim=-1)[..., -1]).cpu().numpy()
    return [{"boxes": b, "confidence": c} for b, c in zip(boxes, confidences, strict=True)]


def pixels(photos: Sequence[Photo]) -> torch.Tensor:
    scale = LONG_SIDE / max(photos[0].width, photos[0].height)
    size = max(32, round(photos[0].width * scale)), max(32, round(photos[0].height * scale))
    pictures = [photo.open(LONG_SIDE) for photo in photos]
    return as_batch(pictures, size, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)


def forward(batch: torch.Tensor) -> Any:
    with torch.autocast(device().type, torch.bfloat16, get_dtype() == torch.bfloat16):
        return load_detr()(pixel_values=batch)
