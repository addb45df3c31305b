"""The workspace of a study that came from a pack."""

from collections.abc import Collection
from dataclasses import asdict, replace
from functools import cached_property

import numpy as np
import pandas as pd
import safetensors.numpy

from composite_core.arrays import Floats, Ints
from composite_core.datasets.boxes import union
from composite_core.datasets.labels import Labels
from composite_core.datasets.tables import Dataset
from composite_core.datasets.vectors import Vectors
from composite_core.features import extraction
from composite_core.features.candidates import Candidates, describe_boxes, row_order
from composite_core.features.photos import Photo, PhotoCache
from composite_core.localization.finder import Finder
from composite_core.progress import Progress, silent
from composite_core.storage.cache import digest
from composite_core.study.packs.layout import Pack
from composite_core.study.packs.photos import NoOriginals, PackedPhoto, has_originals
from composite_core.study.settings import Settings, Task
from composite_core.study.workspace import Workspace

PROPOSALS_FILE = "proposals.safetensors"
"""Only the bundled demo has it."""
_FEATURE_SETTINGS = ("backbone", "size", "crops")
_PROPOSER_SETTINGS = ("backbone", "size", "proposer", "proposals", "seed")


class PackedWorkspace(Workspace):
    """Features of true boxes come from the pack. Anything else is computed, which takes photos.

    Every cache key depends on the digests of photos or vectors. Here those are mixed with the
    pack's identity, so nothing that a pack claims can reach another study.
    """

    def __init__(
        self,
        pack: Pack,
        dataset: Dataset,
        settings: Settings,
        progress: Progress = silent,
        pinned: Dataset | None = None,
    ) -> None:
        self.pack, self.has_originals = pack, has_originals(pack, dataset.images)
        # Features of another release, or of changed photos, are never mixed with fresh ones.
        self._outdated = self.has_originals and pack.manifest["features"] != features_key(dataset)
        scope = digest(pack.identity, self._outdated)
        own = _scoped(dataset, scope)
        super().__init__(own, settings, progress, pinned and _scoped(pinned, scope))
        self.photos = [
            PackedPhoto(photo.path, photo.digest, photo.width, photo.height, original, pack)
            for photo, original in zip(self.photos, dataset.images["digest"], strict=True)
        ]
        if not (self.has_originals or dataset.vectors):
            self.extractor = NoOriginals(**asdict(self.extractor))

    @property
    def has_token_maps(self) -> bool:
        """Whether the model has seen every photo on this machine."""
        tokens = self.extractor.token_maps
        return not any(tokens.missing([photo]) for photo in self.photos)

    def networks(self, tasks: Collection[str], localize: bool) -> list[PhotoCache]:
        kinds = {"image_attribute": ["photos"], "triplet": ["regions", "relations"]}
        lacking = [
            name
            for name in tasks
            if any(self._packed(kind) is None for kind in kinds.get(name, ["regions"]))
        ]
        return super().networks(lacking, localize)

    def finder_for(self, task: Task, photos: list[Photo]) -> Finder:
        if task.localize:  # The proposer learns from the study's photos, but cannot open them.
            for network in self.proposer.networks:
                network.fill(self.photos, self.progress)
        return super().finder_for(task, photos)

    @cached_property
    def _proposals(self) -> Candidates:
        """The bundled demo's stored proposals, if they are those of these images and settings.

        The proposer's training amplifies rounding, so on another processor it would find other
        boxes, and an experiment would credit that difference to the setting that it changed.
        """
        path = self.pack.folder / PROPOSALS_FILE
        if self._outdated or not path.exists() or not self._has_packed_settings(_PROPOSER_SETTINGS):
            return super()._proposals
        stored = safetensors.numpy.load_file(path)
        return describe_boxes(
            self.extractor, self.photos, self.labels.fold, progress=self.progress, **stored
        )

    @cached_property
    def _regions(self) -> Candidates:
        return self._candidates("regions") or super()._regions

    @cached_property
    def _relations(self) -> Candidates:
        return self._candidates("relations") or super()._relations

    @cached_property
    def _whole_photos(self) -> Candidates:
        return self._candidates("photos") or super()._whole_photos

    def _candidates(self, kind: str) -> Candidates | None:
        if (vectors := self._packed(kind)) is None:
            return None
        ids, image, boxes = true_boxes(self.labels, kind)
        order = row_order(image, self.labels.fold)
        image, prior = image[order], np.zeros(len(order), np.float32)
        features = vectors[ids.iloc[order]].astype(np.float32)
        return Candidates(image, self.labels.fold[image], boxes[order], prior, features)

    def _packed(self, kind: str) -> Vectors | None:
        """The pack's features, if they are of these settings and no box is without."""
        same = self._has_packed_settings(_FEATURE_SETTINGS)
        vectors = Vectors.load(self.pack.folder / kind) if same and not self._outdated else None
        complete = vectors and true_boxes(self.labels, kind)[0].isin(vectors.ids).all()
        return vectors if complete else None

    def _has_packed_settings(self, names: Collection[str]) -> bool:
        packed = Settings(**self.pack.manifest["settings"])
        return all(getattr(packed, name) == getattr(self.settings, name) for name in names)


def write_proposals(workspace: Workspace, pack: Pack) -> None:
    image, boxes, log_prior = workspace.proposer.propose(workspace.photos, workspace.labels.fold)
    arrays = {"image": image, "boxes": boxes, "log_prior": log_prior}
    (pack.folder / PROPOSALS_FILE).write_bytes(safetensors.numpy.save(arrays))


def features_key(dataset: Dataset) -> str:
    return digest(extraction.VERSION, dataset.images["digest"].to_numpy(object))


def true_boxes(labels: Labels, kind: str) -> tuple[pd.Series, Ints, Floats]:
    """The ids, photos and boxes of one of FEATURE_KINDS."""
    dataset = labels.dataset
    if kind == "regions":
        return dataset.regions["id"], labels.image, labels.boxes
    if kind == "photos":
        sizes = dataset.images[["width", "height"]].to_numpy(np.float32)
        return dataset.images["id"], np.arange(len(sizes)), np.pad(sizes, ((0, 0), (2, 0)))
    first, second = labels.pairs.T
    ids = dataset.regions["id"].to_numpy(object)
    boxes = union(labels.boxes[first], labels.boxes[second])
    return pd.Series(ids[first] + " > " + ids[second], dtype="str"), labels.image[first], boxes


def _scoped(dataset: Dataset, scope: str) -> Dataset:
    digests = dataset.images["digest"]
    images = dataset.images.assign(digest=digests.where(digests == "", digests + "." + scope))
    vectors = dataset.vectors
    vectors = vectors and replace(vectors, digest=digest(vectors.digest, scope))
    return replace(dataset, images=images, vectors=vectors)
