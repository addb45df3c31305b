"""Searching a run's photos, or any others, for a phrase or a scene graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from composite_core.arrays import Floats
from composite_core.composites import Composite, Concept
from composite_core.detectors.phrase_calibration import Calibration
from composite_core.errors import InputError
from composite_core.features.photos import Photo
from composite_core.localization.finder import Finder, concepts_of
from composite_core.localization.graphs import Graph
from composite_core.localization.grounding import SHORTLIST, Query, ground
from composite_core.localization.limits import MAX_DETECTIONS
from composite_core.localization.phrases import Vocabulary
from composite_core.study.pipeline.calibration import resolve_calibrations
from composite_core.study.pipeline.measuring import detection_table, keep
from composite_core.study.runs import Run, calibrate_detections
from composite_core.study.search.evidence_maps import evidence_maps
from composite_core.study.search.finding import usual_task
from composite_core.study.search.strategies import RECOMMENDED, Chooser
from composite_core.study.settings import TASKS, Task
from composite_core.study.workspace import Workspace

MIN_LOCATED_COUNT = 10
MIN_LOCATED_PROBABILITY = 0.01
"""`locate` returns its first detections, and all others that reach this probability."""


@dataclass(frozen=True)
class Searcher:
    """Detectors and features that are not in the cache are made again, which can take long."""

    workspace: Workspace
    run: Run

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.workspace.labels)

    @cached_property
    def chooser(self) -> Chooser:
        return Chooser.of(self.run)

    def composite(self, phrase: str | Composite) -> Composite:
        composite = self.vocabulary.parse(phrase).composite if isinstance(phrase, str) else phrase
        if composite is None:
            raise InputError(f'"{phrase}" is a scene graph, not one phrase. Use `ground` for it.')
        return composite

    def task_for(self, composite: Composite, task: str | None = None) -> Task:
        """The task asked for if it suits the phrase, or else the one that finds boxes."""
        if composite.is_triplet:
            self._need_boxes("Relations")
        if task and task not in TASKS:
            raise InputError(f'There is no task "{task}". Choose from {", ".join(TASKS)}.')
        if task and TASKS[task].triplets == composite.is_triplet:
            return TASKS[task]
        return usual_task(composite, self.workspace.has_boxes)

    def strategy(self, policy: str, composite: Composite, task: Task) -> str:
        """The policy's strategy for the phrase, if its detectors have examples enough."""
        allowed = [RECOMMENDED, *self.workspace.strategies(task)]
        if policy not in allowed:
            raise InputError(f'There is no strategy "{policy}". Choose from {", ".join(allowed)}.')
        name = self.chooser.strategy(policy, composite, task.name)
        if not self.can_train(composite, name):
            raise InputError(
                f'"{composite.phrase}" is in fewer than {self.workspace.settings.min_images} '
                f"training photos, too few for {name.replace('_', ' ')}. Its parts still work."
            )
        return name

    def can_train(self, composite: Composite, strategy: str) -> bool:
        concepts = concepts_of([composite], [strategy], "first", "second", "union", "spatial")
        return all(map(self.workspace.has_examples, concepts))

    def find(
        self,
        phrase: str | Composite,
        policy: str = RECOMMENDED,
        task: str | None = None,
        split: str = "test",
        everything: bool = False,
    ) -> pd.DataFrame:
        """Detections in the study's photos, best first, with their outcomes.

        Without `everything`, they are the ones that a run keeps, and are read from it if it can.
        """
        composite = self.composite(phrase)
        kind = self.task_for(composite, task)
        strategy = self.strategy(policy, composite, kind)
        if kind.name in self.run.tasks and not everything:
            stored = self.run.results(kind.name).detections(composite.key, strategy, split)
            if stored is not None:
                return stored
        judge = self.workspace.judge(kind, split)
        (measurement,) = judge.measure([composite], [strategy])
        kept = [(composite.key, strategy, keep(measurement, judge, everything))]
        table = detection_table(kept, split, pa.array(self.workspace.dataset.images["id"]))
        return calibrate_detections(
            table.drop_columns(["composite", "strategy", "split"]).to_pandas(),
            self._resolve_calibration(kind, composite, strategy),
        )

    def locate(
        self, phrase: str | Composite, images: Sequence[Path | str], policy: str = RECOMMENDED
    ) -> list[dict[str, Any]]:
        """The best boxes in each file. In a study without boxes, the box is the whole photo."""
        composite = self.composite(phrase)
        task = self.task_for(composite)
        strategy = self.strategy(policy, composite, task)
        finder = self._finder_for(task, images)
        (found,) = finder.find([composite], [strategy])
        best = found.detections.best(MAX_DETECTIONS)
        calibration = self._resolve_calibration(task, composite, strategy)
        probabilities = calibration.compute_probabilities(best.score)
        is_returned = probabilities >= MIN_LOCATED_PROBABILITY
        is_returned[:, :MIN_LOCATED_COUNT] = np.isfinite(best.score[:, :MIN_LOCATED_COUNT])
        name = "boxes" if composite.is_triplet else "box"

        def detection(rows: Any, probability: float) -> dict[str, Any]:
            boxes = finder.candidates.boxes[rows].astype(float).round(1).squeeze()
            return {name: boxes.tolist(), "probability": float(probability)}

        return [
            {
                "image": str(image),
                "phrase": composite.phrase,
                "strategy": strategy,
                "detections": list(map(detection, rows[mask], values[mask], strict=True)),
            }
            for image, rows, values, mask in zip(
                images, best.rows, probabilities, is_returned, strict=True
            )
        ]

    def evidence(
        self, phrase: str | Composite, strategies: Sequence[str], photo: Photo
    ) -> dict[str, dict[Concept, Floats]]:
        """A heat map for each detector of each strategy. See `evidence_maps`."""
        composite = self.composite(phrase)
        task = self.task_for(composite)
        names = [self.strategy(policy, composite, task) for policy in strategies]
        return evidence_maps(self.workspace, task, composite, names, photo)

    def ground(
        self, graph: str | Graph, images: Sequence[Path | str] = (), policy: str = RECOMMENDED
    ) -> list[dict[str, Any]]:
        """The graph grounded in each file; with none, in every test photo, the best first."""
        query = self._query(graph, policy)
        if images:
            finder = self._finder_for(TASKS["triplet"], images)
            return [
                self._ground(query, finder.within(position), str(image), None)
                for position, image in enumerate(images)
            ]
        finder = self.workspace.finder(TASKS["triplet"], "test")
        ids = self.workspace.dataset.images["id"].to_numpy(object)
        found = [
            self._ground(query, finder.within(image), ids[image], SHORTLIST)
            for image in finder.candidates.image_rows
        ]
        return sorted(found, key=lambda grounding: -grounding["log_probability"])

    def ground_in(
        self, graph: str | Graph, image: str, policy: str = RECOMMENDED
    ) -> dict[str, Any]:
        """The graph grounded in the study's photo of that id."""
        query = self._query(graph, policy)
        position = pd.Index(self.workspace.dataset.images["id"]).get_indexer([image])[0]
        if position < 0:
            raise InputError(f'This study has no photo with the id "{image}".')
        split = "test" if self.workspace.in_split("test")[position] else "validation"
        finder = self.workspace.finder(TASKS["triplet"], split)
        return self._ground(query, finder.within(position), image, None)

    def _resolve_calibration(self, task: Task, composite: Composite, strategy: str) -> Calibration:
        return resolve_calibrations(self.workspace, self.run, task, [composite], strategy)[
            composite
        ]

    def _query(self, graph: str | Graph, policy: str) -> Query:
        self._need_boxes("Scene graphs")
        allowed = [RECOMMENDED, *self.workspace.strategies(TASKS["object_attribute"])]
        if policy not in allowed:
            raise InputError(f'A graph cannot use "{policy}". Choose from {", ".join(allowed)}.')
        graph = self.vocabulary.parse(graph) if isinstance(graph, str) else graph
        if not graph.nodes[0].object:
            raise InputError(f'"{graph.text}" names no object, so there is nothing to ground.')
        return Query.of(graph, partial(self.chooser.strategy, policy), self.workspace.has_examples)

    def _ground(
        self, query: Query, finder: Finder, image: str, shortlist: int | None
    ) -> dict[str, Any]:
        scores = finder.concept_scores(sorted(query.concepts))
        found = ground(query, finder.candidates, scores, finder.spatial, shortlist)
        boxes = finder.candidates.boxes[found.rows].astype(float).round(1).tolist()
        graph = query.graph
        return {
            "image": image,
            "log_probability": found.score,
            "objects": [
                {"name": name, "attributes": list(node.attributes), "box": box, "probability": p}
                for name, node, box, p in zip(
                    graph.names, graph.nodes, boxes, np.exp(found.objects).tolist(), strict=True
                )
            ],
            "factors": [
                {
                    "object": term.node,
                    "phrase": term.composite.phrase,
                    "strategy": term.strategy,
                    "probability": p,
                }
                for term, p in zip(query.terms, np.exp(found.terms).tolist(), strict=True)
            ],
            "relations": [
                {
                    "subject": e.subject,
                    "predicate": e.predicate,
                    "object": e.target,
                    "probability": p,
                }
                for e, p in zip(graph.edges, np.exp(found.relations).tolist(), strict=True)
            ],
        }

    def _finder_for(self, task: Task, images: Sequence[Path | str]) -> Finder:
        if not images:
            raise InputError("Give at least one photo.")
        return self.workspace.finder_for(task, [Photo.from_file(Path(path)) for path in images])

    def _need_boxes(self, what: str) -> None:
        if not self.workspace.has_boxes:
            raise InputError(f"{what} need boxes, and this study has none.")
