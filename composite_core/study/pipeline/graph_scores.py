"""How well the photos' own scene graphs are grounded."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from composite_core.arrays import Floats
from composite_core.datasets.boxes import iou
from composite_core.localization.graphs import labelled_graphs
from composite_core.localization.grounding import SHORTLIST, Query, ground
from composite_core.parallel import in_threads
from composite_core.progress import track
from composite_core.study.search.strategies import RECOMMENDED, Chooser
from composite_core.study.settings import TASKS
from composite_core.study.workspace import Workspace

POLICIES = ("independent", "joint", RECOMMENDED)
RECALL_AT = (0.1, 0.3, 0.5)


def grounding_table(workspace: Workspace, chooser: Chooser, split: str) -> dict[str, Any] | None:
    """Scores over every object of the split. The headline is recommended, with relations."""
    labels = workspace.labels
    graphs = labelled_graphs(labels, np.flatnonzero(workspace.in_split(split)))
    if not graphs:
        return None
    finder = workspace.finder(TASKS["triplet"], split)
    variants = [(related, policy) for related in (False, True) for policy in POLICIES]
    queries = {
        image: [
            Query.of(
                graph if related else replace(graph, edges=()),
                partial(chooser.strategy, policy),
                workspace.has_examples,
            )
            for related, policy in variants
        ]
        for image, (graph, _) in graphs.items()
    }
    needed = {
        image: set().union(*(query.concepts for query in own)) for image, own in queries.items()
    }
    finder.trainer.train(set().union(*needed.values()), workspace.progress)
    for term in {term for own in queries.values() for query in own for term in query.layouts}:
        for factor in term.factors:
            workspace.spatial.model(factor.concept)

    def overlaps(image: int) -> Floats:
        own = finder.within(image)
        scores = own.concept_scores(sorted(needed[image]))
        rows = [
            ground(q, own.candidates, scores, own.spatial, SHORTLIST).rows for q in queries[image]
        ]
        return iou(own.candidates.boxes[np.array(rows)], labels.boxes[graphs[image][1]])

    steps = track(graphs, "Grounding scene graphs", workspace.progress)
    parts = [part for _, part in zip(steps, in_threads(overlaps, list(graphs)), strict=True)]
    table: dict[str, dict[str, Any]] = {"without_relations": {}, "with_relations": {}}
    for (related, policy), values in zip(variants, np.hstack(parts), strict=True):
        scores = {f"recall_at_{level}": float((values > level).mean()) for level in RECALL_AT}
        row = {"median_iou": float(np.median(values)), **scores}
        table["with_relations" if related else "without_relations"][policy] = row
    objects = sum(part.shape[1] for part in parts)
    return {**table["with_relations"][RECOMMENDED], "objects": objects, **table}
