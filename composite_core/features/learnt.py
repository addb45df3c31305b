"""Learnt proposals that are as good on training photos as on new ones.

There is one head per fold, trained without that fold. A training photo gets its boxes from the head
that never saw it; any other photo gets them from all heads together.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torchvision.ops import nms

from composite_core.arrays import Arrays, Floats, Ints
from composite_core.datasets.tables import FOLDS, TEST_FOLD
from composite_core.features import head, mixing
from composite_core.features.hardware import device, get_dtype, on_device
from composite_core.features.photos import Photo, PhotoCache
from composite_core.features.proposals import VERSION
from composite_core.progress import Progress, track
from composite_core.storage import cache

EPOCHS = 4
STEP_RANGE = (40, 1200)
DENSE_BOXES = 1200
DISTINCT_IOU = 0.65
MIXER_PHOTOS = 600
SMALLEST_SIDE = 0.004


@dataclass
class LearntProposer:
    """`sources` are the token maps and, if any, a pretrained detector's boxes.

    `photos`, `fold` and `boxes`, in fractions, are the training split's.
    """

    sources: Sequence[PhotoCache]
    photos: Sequence[Photo]
    fold: Ints
    boxes: Sequence[Floats]
    seed: int
    _heads: nn.ModuleList = field(default_factory=nn.ModuleList)
    _mixers: nn.ModuleList = field(default_factory=nn.ModuleList)

    def propose(
        self, photos: Sequence[Photo], fold: Ints, count: int, progress: Progress
    ) -> Iterator[tuple[Floats, Floats]]:
        """For each photo, boxes in fractions and their log confidences, the best first."""
        if not self._heads:
            self._load(self.sources[0][photos[0]]["tokens"].shape[-1], progress)

        @torch.inference_mode()
        def one(position: int) -> tuple[Floats, Floats]:
            own = (
                slice(None)
                if fold[position] == TEST_FOLD
                else slice(fold[position], fold[position] + 1)
            )
            if self._mixers:
                boxes, cues = self._cues(photos[position], own, count)
                confidence = (
                    torch.stack([mixer(cues) for mixer in self._mixers[own]]).mean(0).sigmoid()
                )
                boxes, confidence = _distinct((boxes, confidence), count, 0.8)
            else:
                boxes, confidence = _distinct(
                    self._dense(photos[position], own), count, DISTINCT_IOU
                )
            return boxes.numpy(), confidence.clamp(min=1e-9).log().numpy()

        return on_device(one, range(len(photos)))

    def _dense(self, photo: Photo, folds: slice) -> mixing.Scored:
        tokens = torch.from_numpy(self.sources[0][photo]["tokens"]).to(device(), get_dtype())
        raw = torch.stack([network(tokens[None])[0] for network in self._heads[folds]]).mean(0)
        boxes, confidence = head.decode(raw)
        best = confidence.topk(min(DENSE_BOXES, len(confidence))).indices
        return _with_area(boxes[best].cpu()), confidence[best].cpu()

    def _cues(self, photo: Photo, folds: slice, count: int) -> mixing.Scored:
        dense, other = self._dense(photo, folds), self.sources[1][photo]
        pretrained = (
            _with_area(torch.from_numpy(other["boxes"])),
            torch.from_numpy(other["confidence"]),
        )
        return mixing.cues(_distinct(dense, count, DISTINCT_IOU), dense, pretrained)

    def _load(self, channels: int, progress: Progress) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            heads = nn.ModuleList(head.Head(channels) for _ in range(FOLDS))
            mixers = nn.ModuleList(mixing.new_mixer() for _ in range(FOLDS))
        heads.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._restore(heads, 1, partial(self._train_heads, heads, progress))
        self._heads = heads
        if len(self.sources) > 1:
            self._restore(mixers, 2, partial(self._train_mixers, mixers, progress))
            self._mixers = mixers

    def _restore(self, networks: nn.Module, sources: int, train: Callable[[], None]) -> None:
        def compute() -> Arrays:
            train()
            return {name: value.cpu().numpy() for name, value in networks.state_dict().items()}

        inputs = [source.settings for source in self.sources[:sources]]
        photos = [photo.digest for photo in self.photos]
        key = cache.digest(VERSION, inputs, photos, self.fold, self.boxes, self.seed)
        weights = cache.cached("heads", key, compute)
        networks.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})

    def _train_heads(self, heads: nn.ModuleList, progress: Progress) -> None:
        tokens = self.sources[0]
        tokens.fill(self.photos, progress)
        seen = len(self.photos) * (FOLDS - 1) // FOLDS
        stretches = int(np.clip(EPOCHS * seen // head.BATCH, *STEP_RANGE)) // head.STRETCH
        trainings = []
        for fold, network in enumerate(heads):
            own = np.flatnonzero(self.fold != fold).tolist()
            examples = [(self.photos[i], self.boxes[i]) for i in own]
            if examples:
                trainings.append(
                    head.train_head(network, tokens, examples, stretches, self.seed + fold)
                )
        # Heads advance side by side, a stretch at a time, so that progress is reported from here.
        for _ in track(range(stretches), "Learning where objects are", progress):
            list(on_device(next, trainings, len(trainings)))

    def _train_mixers(self, mixers: nn.ModuleList, progress: Progress) -> None:
        @torch.no_grad()
        def examples(position: int) -> tuple[Tensor, Tensor, Tensor]:
            fold = int(self.fold[position])
            boxes, cues = self._cues(self.photos[position], slice(fold, fold + 1), 200)
            target = mixing.tightness(boxes, torch.from_numpy(self.boxes[position]))
            return cues, target, torch.full((len(boxes),), fold)

        chosen = np.random.default_rng(self.seed).permutation(len(self.photos))[:MIXER_PHOTOS]
        steps = track(chosen, "Learning which boxes to trust", progress)
        parts = [part for _, part in zip(steps, on_device(examples, chosen.tolist()), strict=True)]
        cues, targets, folds = map(torch.cat, zip(*parts, strict=True))

        def train(fold: int) -> None:
            if (others := folds != fold).any():
                mixing.train_mixer(mixers[fold], cues[others], targets[others], self.seed)

        list(on_device(train, range(FOLDS)))


def _with_area(boxes: Tensor) -> Tensor:
    low = boxes[:, :2].clamp(max=1 - SMALLEST_SIDE)
    return torch.cat([low, torch.maximum(boxes[:, 2:], low + SMALLEST_SIDE)], dim=1)


def _distinct(scored: mixing.Scored, count: int, overlap: float) -> mixing.Scored:
    kept = nms(*scored, overlap)[:count]
    return scored[0][kept], scored[1][kept]
