"""Searching from a process that must stay light. What a run has not stored is asked of a lane."""

import hashlib
import io
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from composite_core.arrays import Floats
from composite_core.composites import Composite, Concept
from composite_core.datasets.images import read_image
from composite_core.datasets.labels import YES, Labels
from composite_core.datasets.tables import TEST_FOLD
from composite_core.features.photos import Photo
from composite_core.localization.graphs import Graph, labelled_graphs
from composite_core.localization.phrases import MAX_OBJECTS, Vocabulary
from composite_core.sharing import mode
from composite_core.storage import cache
from composite_core.storage.atomic import writing
from composite_core.study.packs.photos import has_originals
from composite_core.study.runs import Run
from composite_core.study.search.comparing import Comparison
from composite_core.study.search.strategies import RECOMMENDED, Chooser
from composite_core.study.settings import TASKS, Task
from composite_core.study.study import Study
from composite_core.study.workers.background import call, opened

LANE = "search"
UPLOAD_SIDE = 1600


def usual_task(composite: Composite, has_boxes: bool) -> Task:
    """The task that finds boxes, if the study has any."""
    if composite.is_triplet:
        return TASKS["triplet"]
    return TASKS["object_attribute" if has_boxes else "image_attribute"]


def is_word(composite: Composite) -> bool:
    return len(composite.attributes) + bool(composite.object) + composite.is_triplet == 1


def keep_upload(content: bytes, name: str) -> Photo:
    """An upright copy of moderate size, in the cache."""
    mode.refuse_change()
    path = cache.entry("uploads", hashlib.sha256(content).hexdigest(), ".jpg")
    cache.mark_used(path)
    if not path.exists():
        file = io.BytesIO(content)
        file.name = name
        picture = read_image(file, at_least=UPLOAD_SIDE)
        picture.thumbnail((UPLOAD_SIDE, UPLOAD_SIDE))
        with writing(path, durable=False) as scratch:
            picture.save(scratch, quality=95)
    return Photo.from_file(path)


class Search:
    """One run's test photos, and photos from outside. It remembers the lane's latest answers."""

    def __init__(self, study: Study, run: Run) -> None:
        self.study, self.run = study, run
        self._ask = lru_cache(maxsize=64)(self._ask_lane)
        self.compare = lru_cache(maxsize=16)(self._compare)

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.study.dataset)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.labels)

    @cached_property
    def has_boxes(self) -> bool:
        return bool(self.study.record["has_boxes"])

    @cached_property
    def has_backbone(self) -> bool:
        """Not with the user's own features, nor in a pack without its original photos."""
        pack = self.study.packed
        own = self.study.record.get("own_features")
        return not own and (pack is None or has_originals(pack, self.study.imported.images))

    @cached_property
    def photos(self) -> dict[str, Photo]:
        """The test photos, by id."""
        photos = self.study.workspace(self.run.settings).photos
        return {self._ids[at]: photos[at] for at in np.flatnonzero(self.labels.fold == TEST_FOLD)}

    @cached_property
    def own_graphs(self) -> dict[str, tuple[Graph, Floats]]:
        """Each test photo's labels as a graph, with its true boxes."""
        graphs = labelled_graphs(self.labels, np.flatnonzero(self.labels.fold == TEST_FOLD))
        return {
            self._ids[image]: (graph, self.labels.boxes[regions])
            for image, (graph, regions) in graphs.items()
        }

    @cached_property
    def graph_photos(self) -> list[str]:
        """The test photos whose own graphs make a query."""
        graphs = self.own_graphs.items() if self.has_boxes and self.has_backbone else ()
        return [image for image, (graph, _) in graphs if 1 < len(graph.nodes) <= MAX_OBJECTS]

    @cached_property
    def examples(self) -> list[str]:
        """Queries to try: the commonest phrases of each kind, and a graph made of them."""
        common: list[Composite] = []
        for _, table in self._chooser.tasks.values():
            ranked = table.sort_values("examples", ascending=False, kind="stable")
            common += map(Composite.from_key, ranked.index)
        phrases = list(dict.fromkeys(one for one in common if not one.is_triplet))
        triplets = [one for one in common if one.is_triplet and one.object != one.target]
        texts = [one.phrase for one in phrases[:3] + triplets[:2]]
        for first in triplets[: self.has_backbone]:
            related = [one for one in triplets if one.target != first.target] + phrases
            others = [one.phrase for one in related if one.object == first.object]
            texts += [f"{first.phrase}; {other}" for other in others[:1]]
        return texts

    def row(self, composite: Composite) -> pd.Series | None:
        """The phrase's row in the run's table of composites, if it has one."""
        task = self._chooser.tasks.get(self.task(composite).name)
        return task[1].loc[composite.key] if task and composite.key in task[1].index else None

    def task(self, composite: Composite) -> Task:
        return usual_task(composite, self.has_boxes)

    def recommended(self, composite: Composite) -> str:
        return self._chooser.strategy(RECOMMENDED, composite, self.task(composite).name)

    def strategies(self, composite: Composite) -> list[str]:
        """Independent, joint if it has examples enough, and the recommended if it is another."""
        if is_word(composite):
            return ["independent"]
        if self.row(composite) is None and not self._ask("can_train", composite, "joint"):
            return ["independent"]
        return list(dict.fromkeys(["independent", "joint", self.recommended(composite)]))

    def _compare(self, composite: Composite) -> Comparison:
        found = {name: self._detections(composite, name) for name in self.strategies(composite)}
        labels = self.labels
        regions = labels.members(composite.whole)[labels.of(composite.whole) == YES]
        regions = regions[labels.fold[labels.image[regions[:, 0]]] == TEST_FOLD]
        image = pd.Series(self._ids[labels.image[regions[:, 0]]], dtype=object)
        rows = image.groupby(image).indices
        truth = {name: labels.boxes[regions[own]] for name, own in rows.items()}
        return Comparison(found, self.recommended(composite), truth)

    def locate(self, composite: Composite, strategy: str, photo: Photo) -> list[dict[str, Any]]:
        """The detections of `Searcher.locate`."""
        return list(self._ask("locate", composite, (photo.path,), strategy)[0]["detections"])

    def evidence(
        self, composite: Composite, strategies: Sequence[str], photo: Photo
    ) -> dict[str, dict[Concept, Floats]]:
        return dict(self._ask("evidence", composite, tuple(strategies), photo))

    def rank(self, graph: Graph, policy: str) -> list[dict[str, Any]]:
        """The graph grounded in every test photo, the best first."""
        return list(self._ask("ground", graph, (), policy))

    def ground(self, graph: Graph, photo: str | Photo, policy: str) -> dict[str, Any]:
        """The graph grounded in the test photo of that id, or in a photo from outside."""
        if isinstance(photo, str):
            return dict(self._ask("ground_in", graph, photo, policy))
        return dict(self._ask("ground", graph, (photo.path,), policy)[0])

    def labelled(self, graph: Graph, image: str) -> int:
        """How many of the graph's phrases are among a test photo's labels, each taken alone."""
        if image not in self.own_graphs:
            return 0
        own = self.own_graphs[image][0]
        return len(graph.phrases & (own.phrases | {Composite(node.object) for node in own.nodes}))

    @cached_property
    def _chooser(self) -> Chooser:
        return Chooser.of(self.run)

    @cached_property
    def _ids(self) -> np.ndarray:
        return np.asarray(self.study.dataset.images["id"].to_numpy(object))

    def _detections(self, composite: Composite, strategy: str) -> pd.DataFrame:
        task = self.task(composite).name
        if task in self.run.tasks:
            stored = self.run.results(task).detections(composite.key, strategy, "test")
            if stored is not None:
                return stored
        return self._ask("find", composite, strategy)

    def _ask_lane(self, method: str, *args: Any) -> Any:
        return call(LANE, _searcher_call, self.study.name, self.run.number, method, args)


def _searcher_call(name: str, run: int, method: str, args: tuple[Any, ...]) -> Any:
    return getattr(opened(name).searcher(run), method)(*args)
