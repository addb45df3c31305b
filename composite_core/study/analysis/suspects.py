"""The labels that detectors most firmly disagree with, without having seen their photos."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from composite_core.arrays import Floats, Ints, Mask
from composite_core.composites import Composite, Concept
from composite_core.datasets.labels import NO, YES, Labels
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.features.candidates import row_order
from composite_core.parallel import chunks
from composite_core.study.analysis.models import ranks_regions
from composite_core.study.analysis.rows import with_ids
from composite_core.study.analysis.view import View, words_of
from composite_core.study.settings import TASKS
from composite_core.study.workspace import Workspace

KEPT = 500
MIN_SUSPICION = 0.5


def suspects(workspace: Workspace, labels: Labels, view: View) -> pd.DataFrame:
    """Rows that `Study.edit` takes, the most suspect first. `workspace` is the run's, and `labels`
    are today's, so a corrected label leaves the list at once.

    `score` is the probability that an attribute's label is the wrong way round. For an object it
    is the probability of another name, times the probability that its own is wrong.
    """
    regions = labels.dataset.regions
    at = pd.Index(workspace.dataset.regions["id"]).get_indexer(regions["id"])
    judged = (at >= 0) & workspace.in_split(view.split)[labels.image]
    kept: list[tuple[str, Ints, Floats, Mask]] = [
        (Composite().key, np.empty(0, int), np.empty(0), np.empty(0, bool))
    ]
    for composite, doubt in _doubts(workspace, labels, view, at):
        rows = np.flatnonzero((doubt >= MIN_SUSPICION) & judged)
        kept.append((composite.key, rows, doubt[rows], labels.of(composite.whole)[rows] == YES))
    table = pd.concat(
        pd.DataFrame({"composite": key, "score": doubt, "labelled": labelled}, rows)
        for key, rows, doubt, labelled in kept
    )
    table = table.nlargest(KEPT, "score").join(regions[["id", "image", "object", *BOX_COLUMNS]])
    table = table.rename(columns={"id": "item", "object": "seen_as"}).reset_index(drop=True)
    table = table.assign(region=table["item"], target="", strategy="independent")
    return with_ids(table, ["composite", "item"])


def _doubts(
    workspace: Workspace, labels: Labels, view: View, at: Ints
) -> Iterator[tuple[Composite, Floats]]:
    """Each word of the view, with the doubt about every region. `at` are the run's positions."""
    asked = {*words_of(Composite.from_key(view.composite)), view.word} - {""}
    own_objects = asked & labels.objects.keys()
    concerned = np.full(len(at), not own_objects)
    for name in own_objects:
        concerned[labels.objects[name]] = True
    any_word = not view.composite and (own_objects or not asked)
    words = [
        Composite("", (word,)) for word in workspace.labels.attributes if any_word or word in asked
    ]
    for batch in chunks(words, 64):
        for word, chance in zip(batch, _probabilities(workspace, batch)[:, at], strict=True):
            status = labels.of(word.whole)
            yield word, np.select([status == YES, status == NO], [1 - chance, chance]) * concerned
    names = pd.Index([name for name in workspace.labels.objects if name])
    if len(names) > 1 and (own_objects or not asked):
        chances = _probabilities(workspace, [Composite(name) for name in names])[:, at]
        own = names.get_indexer(labels.dataset.regions["object"])
        not_own = (1 - chances[own, np.arange(len(own))]) * (own >= 0)
        for name, chance in zip(names, chances, strict=True):
            other = (labels.of(Concept(name)) == NO) & (concerned | (name in own_objects))
            yield Composite(name), chance * not_own * other


def _probabilities(workspace: Workspace, words: Sequence[Composite]) -> Floats:
    """(words, regions)"""
    labels = workspace.labels
    task = TASKS["region_attribute" if workspace.has_boxes else "image_attribute"]
    concepts = [word.whole for word in words]
    scores = workspace.trainer(task).log_probabilities(concepts, workspace.candidates(task))
    if ranks_regions(workspace, task):
        rows = np.argsort(row_order(labels.image, labels.fold))
    else:
        rows = np.argsort(workspace.candidates(task).image)[labels.image]
    return np.asarray(np.exp(scores[:, rows]))
