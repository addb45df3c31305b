"""A pretrained timm network, as token maps and as vectors of whole pictures."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np
import timm
import torch
from PIL import Image

from composite_core.arrays import Floats
from composite_core.errors import InputError, ModelError
from composite_core.features.hardware import device, get_dtype
from composite_core.features.pretrained import configure_hub_client, resolve_revision

PICTURE_SIZE = 224


class Backbone:
    def __init__(self, name: str) -> None:
        self.name = name
        self.model = _download(name).eval().to(device(), get_dtype())
        self.config = timm.data.resolve_model_data_config(self.model)
        self.fixed_size = self.model.pretrained_cfg.get("fixed_input_size") and not getattr(
            self.model, "dynamic_img_size", False
        )
        patch = getattr(getattr(self.model, "patch_embed", None), "patch_size", None)
        self.stride = int(np.max(patch or 32))

    def input_size(self, width: int, height: int, long_side: int) -> tuple[int, int]:
        """The nearest size of that shape that the network takes."""
        if self.fixed_size:
            return self.config["input_size"][2], self.config["input_size"][1]
        scale = long_side / max(width, height) / self.stride
        across, down = (max(2, round(side * scale)) * self.stride for side in (width, height))
        return across, down

    @torch.inference_mode()
    def token_maps(self, pictures: Sequence[Image.Image], size: tuple[int, int]) -> Floats:
        """(pictures, rows, columns, channels), in float16."""
        tokens = self.model.forward_features(self.pixels(pictures, size))
        if tokens.ndim == 3:
            tokens = self._patches(tokens)
            # Whatever the network's stride, its grid has the shape of its input.
            rows = round((tokens.shape[1] * size[1] / size[0]) ** 0.5)
            if rows < 2 or tokens.shape[1] % rows:
                raise InputError(f'"{self.name}" gives no map of a photo. Use it with --crops.')
            tokens = tokens.unflatten(1, (rows, -1))
        elif tokens.shape[1] == self.model.num_features:
            tokens = tokens.permute(0, 2, 3, 1)
        return np.asarray(tokens.to("cpu", torch.float16).numpy())

    @torch.inference_mode()
    def vectors(self, pictures: Sequence[Image.Image]) -> Floats:
        """Unit vectors: the layer before the classifier, joined with the mean token if any."""
        size = self.input_size(1, 1, PICTURE_SIZE)
        tokens = self.model.forward_features(self.pixels(pictures, size))
        parts = [self.model.forward_head(tokens, pre_logits=True)]
        if tokens.ndim == 3:
            parts.append(self._patches(tokens).float().mean(1))
        joined = torch.cat([torch.nn.functional.normalize(part.float()) for part in parts], dim=1)
        return np.asarray(torch.nn.functional.normalize(joined).cpu().numpy())

    def _patches(self, tokens: torch.Tensor) -> torch.Tensor:
        return tokens[:, getattr(self.model, "num_prefix_tokens", 0) :]

    def pixels(self, pictures: Sequence[Image.Image], size: tuple[int, int]) -> torch.Tensor:
        return as_batch(pictures, size, self.config["mean"], self.config["std"])


def as_batch(
    pictures: Sequence[Image.Image],
    size: tuple[int, int],
    mean: Sequence[float],
    deviation: Sequence[float],
) -> torch.Tensor:
    """Resized and standardized, on the device."""
    resized = np.array([picture.resize(size, Image.Resampling.BICUBIC) for picture in pictures])
    pixels = torch.from_numpy(resized).to(device()) / 255
    pixels = (pixels - pixels.new_tensor(mean)) / pixels.new_tensor(deviation)
    return pixels.permute(0, 3, 1, 2).to(get_dtype())


@cache
def load_backbone(name: str) -> Backbone:
    return Backbone(name)


def _download(name: str) -> Any:
    name = name.removeprefix("timm/")
    try:
        config = timm.is_model(name) and timm.get_pretrained_cfg(name, allow_unregistered=False)
        if not config:
            raise RuntimeError
    except RuntimeError:
        raise InputError(
            f'timm has no pretrained model "{name}". Names look like "resnet50.a1_in1k".'
        ) from None
    configure_hub_client()
    repository = config.hf_hub_id
    source = {"hf_hub_id": f"{repository}@{resolve_revision(repository)}"} if repository else {}
    create = partial(
        timm.create_model, name, pretrained=True, num_classes=0, pretrained_cfg_overlay=source
    )
    try:
        # Only some architectures take the option, and timm does not say which.
        with suppress(TypeError):
            return create(dynamic_img_size=True)
        return create()
    except Exception as error:  # The hub's client raises many kinds, its HTTP library's included.
        raise ModelError.from_download(name, error) from error
